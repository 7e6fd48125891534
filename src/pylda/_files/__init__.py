"""Model files and pickles: the schema of each format, migrations, and safe writes."""
