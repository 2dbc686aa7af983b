#include "kernels/preprocess/preprocessor.hpp"

#include <utility>

namespace zerohop {

PreprocessJob PreprocessJob::of(const ImageView& image, Size input, const InputFormat& format) {
  PreprocessJob job{SourceImage::of(image, Color{ColorModel::Rgb}),
                    format.place(image.size, input)};
  if (format.bgr) {
    std::swap(job.source.transform.rows[0], job.source.transform.rows[2]);
  }
  return job;
}

}  // namespace zerohop
