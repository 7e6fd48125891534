// Near-duplicate images: burst frames, recompressed copies and slightly shifted crops.
#pragma once

#include "faces/resize.hpp"

namespace pylda {

/// For each thumbnail, the lowest index in its cluster of near duplicates.
///
/// The distance of two images is the RMS difference that remains after smoothing both, and
/// fitting a small translation, a gain and an offset. Images of one subject are linked if theirs
/// is far below the typical distance to the nearest other subject; a cluster is a connected
/// component. None are linked if near duplicates are rare among the subjects with several images.
Indices cluster_near_duplicates(const LabelledRows& thumbnails, Shape shape);

}  // namespace pylda
