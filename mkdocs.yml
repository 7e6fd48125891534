site_name: pylda
theme: readthedocs
nav:
  - index.md
  - tutorial.md
  - scikit-learn.md
  - mathematics.md
  - evaluation.md
  - faces.md
  - streams.md
  - command-line.md
  - data.md
  - files.md
  - performance.md
  - api.md
  - architecture.md
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            inherited_members: true
            filters: ["!^_"]
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
