#pragma once

#include <string>

#include "zerohop/sample.hpp"

// A Transcribe node's phrase in each of its formats. They throw for a sample that is none.

namespace zerohop {

void append_phrase_line(std::string& out, const Sample& sample);
void append_srt_cue(std::string& out, const Sample& sample);
void append_vtt_cue(std::string& out, const Sample& sample);

}  // namespace zerohop
