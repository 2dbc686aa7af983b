#include "media/container/container.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <string_view>

#include <fmt/format.h>

#include "core/files.hpp"
#include "media/container/tracks.hpp"
#include "media/number_reader.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace zerohop {
namespace {

namespace fs = std::filesystem;

/// Formats that hold only the names of other files or hosts.
constexpr std::array<std::string_view, 9> kPlaylists{
    "hls",      "concat",     "dash", "imf", "sdp", "vobsub", "webm_dash_manifest",
    "avisynth", "vapoursynth"};

Error unrecognised(const fs::path& path, int status) {
  return {"codec.unrecognised",
          fmt::format("{} is no video or image that can be read ({})", quoted(path),
                      av::describe(status)),
          "check that it is complete and that a player opens it"};
}

Error playlist(const fs::path& path) {
  return {"codec.playlist",
          fmt::format("{} is a list of other files or addresses, and those are never opened",
                      quoted(path)),
          "name the videos themselves"};
}

/// Raw formats are told apart by their extensions, so FFmpeg gets that much of the name.
std::string plain_name_for(const fs::path& path) {
  std::string extension = path.extension();
  std::erase_if(extension, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return "input." + extension;
}

int refuse_to_open(AVFormatContext* /*container*/, AVIOContext** /*opened*/, const char* /*url*/,
                   int /*flags*/, AVDictionary** /*options*/) {
  return AVERROR(EPERM);
}

}  // namespace

Container::Container(const fs::path& path, const std::stop_token& stop, Lead lead)
    : file_(std::make_unique<InputFile>(path, stop)) {
  av::silence_log();
  open(path);
  choose_tracks(path, lead);
}

void Container::open(const fs::path& path) {
  const auto check = [&](int status) {
    file_->throw_if_failed();
    if (status < 0) {
      throw unrecognised(path, status);
    }
  };
  // FFmpeg does not take all of these for playlists.
  if (file_->start().starts_with("#EXTM3U")) {
    throw playlist(path);
  }
  const std::string name = plain_name_for(path);
  const AVInputFormat* format = nullptr;
  check(av_probe_input_buffer2(file_->bytes(), &format, name.c_str(), nullptr, 0, 0));
  if (std::ranges::count(kPlaylists, format->name) > 0) {
    throw playlist(path);
  }
  // FFmpeg would play a text file as a film of a terminal.
  check(std::string_view(format->name) == "tty" ? AVERROR_INVALIDDATA : 0);

  av::Options options;
  // For any demuxer that opens files by other means than `io_open`.
  options.set("protocol_whitelist", "none");
  options.set("pattern_type", "none");
  AVFormatContext* opened = avformat_alloc_context();
  av::require_memory(opened != nullptr ? 0 : -1);
  opened->pb = file_->bytes();
  opened->io_open = refuse_to_open;
  const int status = avformat_open_input(&opened, name.c_str(), format, options.get());
  context_.reset(opened);
  check(status);

  // It reads ahead, and so may meet a short file's end.
  const av::ErrorWatch errors(opened);
  check(look_into_tracks(*opened));
  faults_ += errors.has_seen_one() ? 1 : 0;
}

void Container::choose_tracks(const fs::path& path, Lead lead) {
  const std::span tracks(context_->streams, context_->nb_streams);
  const auto sound_beside = [&](int track) {
    const int found =
        av_find_best_stream(context_.get(), AVMEDIA_TYPE_AUDIO, -1, track, nullptr, 0);
    return found >= 0 ? tracks[found] : nullptr;
  };
  lead_ = lead == Lead::Video ? &main_video_of(*context_, path) : sound_beside(-1);
  if (lead_ == nullptr) {
    throw Error("codec.no_sound", fmt::format("{} has no sound track", quoted(path)),
                "give a sound file, or a video with sound");
  }
  sound_ = lead == Lead::Video ? sound_beside(lead_->index) : nullptr;
  for (AVStream* const track : tracks) {
    track->discard = track == lead_ || track == sound_ ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
  }
}

bool Container::read(AVPacket& packet) {
  while (!has_ended_) {
    const av::ErrorWatch errors(context_.get());
    const int status = av_read_frame(context_.get(), &packet);
    file_->throw_if_failed();
    if (status < 0) {
      has_ended_ = true;
      if (is_shorter_than_it_says() || (status == AVERROR_EOF && errors.has_seen_one())) {
        early_end_ = "its end is missing";
      } else if (status != AVERROR_EOF) {
        early_end_ = av::describe(status);
      }
      break;
    }
    faults_ += errors.has_seen_one() ? 1 : 0;
    if (packet.stream_index == lead_->index ||
        (sound_ != nullptr && packet.stream_index == sound_->index)) {
      return true;
    }
    av_packet_unref(&packet);
  }
  return false;
}

bool Container::rewind() {
  const std::int64_t start = lead_->start_time == AV_NOPTS_VALUE ? 0 : lead_->start_time;
  // Without an index, FFmpeg would search by timestamps and may land after the first keyframe.
  const bool is_indexed =
      (context_->iformat->flags & (AVFMT_GENERIC_INDEX | AVFMT_TS_DISCONT)) == 0;
  has_ended_ = !is_indexed || !file_->size() ||
               av_seek_frame(context_.get(), lead_->index, start, AVSEEK_FLAG_BACKWARD) < 0;
  return !has_ended_;
}

// These demuxers take a cut between two packets for the end.
bool Container::is_shorter_than_it_says() const {
  const std::int64_t size = file_->size().value_or(avio_tell(context_->pb));
  if (const int entries = avformat_index_get_entries_count(lead_); entries > 0) {
    const AVIndexEntry& last = *avformat_index_get_entry(lead_, entries - 1);
    if (file_->size() && last.pos + last.size > size) {
      return true;
    }
  }
  const NumberReader start{file_->start(), /*big_endian=*/false};
  if (start.part(0, 4) == "RIFF") {
    // A writer that could not seek back leaves the highest number.
    const std::uint32_t stated = start.at(4, 4);
    return file_->size() && stated != UINT32_MAX && stated > size;
  }
  // A recording that starts within a packet cannot be judged by its size.
  std::int64_t packet_size = 0;
  return av_opt_get_int(context_.get(), "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &packet_size) >=
             0 &&
         packet_size > 0 && start.part(0, 1) == "G" && size % packet_size != 0;
}

}  // namespace zerohop
