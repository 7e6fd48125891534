#pragma once

#include "covariance/options.hpp"
#include "evaluation/removals.hpp"
#include "scatter/statistics.hpp"

namespace pylda {

/// The posteriors of each sample under the model fitted without it and its copies, n × c. The
/// priors stay as they are. `statistics` are those of `rows`, which have no weights.
RowMatrix leave_one_out(const Statistics& statistics, const LabelledRows& rows,
                        const Removals& removals, CovarianceOptions options, const Vector& priors);

}  // namespace pylda
