#pragma once

#include <string>
#include <string_view>

#include "engine/onnx_file.hpp"
#include "zerohop/backend.hpp"

namespace zerohop {

/// The type of most of the file's floating-point weights and inputs. Auto stands for FP64, which no
/// option names.
Precision own_precision(const OnnxFile& file);

/// Its scales are in the file, where a dynamically quantised network works them out from each
/// input.
bool is_statically_quantised(const OnnxFile& file);
bool is_quantised(const OnnxFile& file);

/// Such as "FP32" or "FP32 with quantised layers", for the plan and the report.
std::string describe_precision(Precision precision, const OnnxFile& file);

/// Throws misconfig.backend unless `asked` is Auto or `actual`, which `backend` computes in.
void require_precision(Precision asked, Precision actual, std::string_view backend);

}  // namespace zerohop
