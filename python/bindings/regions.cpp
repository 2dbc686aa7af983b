#include "bindings.hpp"
#include "fields.hpp"

namespace zerohop::python {

void bind_regions(nb::module_& module) {
  constexpr const char* kClasses = "By name or number. Empty counts all.";
  constexpr const char* kStream =
      "The name of the stream that has it. Empty gives every stream one.";
  constexpr const char* kAnchor = "The point of a box that counts.";
  bind_value<Line>(
      module, "Line",
      "Looking along it from its start, objects go 'in' from left to right. Points are in "
      "pixels, or are shares of the frame if all lie from 0 to 1.",
      field("name", &Line::name).required(), field("start", &Line::from).required(),
      field("end", &Line::to).required(), field("classes", &Line::classes, kClasses).of_classes(),
      field("stream", &Line::stream, kStream), field("anchor", &Line::anchor, kAnchor));
  bind_value<Zone>(
      module, "Zone", "A polygon. Its points are as a line's.",
      field("name", &Zone::name).required(), field("corners", &Zone::corners).required(),
      field("classes", &Zone::classes, kClasses).of_classes(),
      field("stream", &Zone::stream, kStream), field("anchor", &Zone::anchor, kAnchor));

  bind_record<Event>(
      module, "Event", "An object crossed a line, or went into a zone or out of it.",
      field("kind", &Event::kind), field("region", &Event::region),
      field("direction", &Event::direction), field("track_id", &Event::track),
      field("class_id", &Event::class_id), field("label", &Event::label),
      field("box", &Event::box, "Where it was last seen."),
      field("occupancy", &Event::occupancy, "The objects in the zone afterwards."),
      field("dwell_seconds", &Event::dwell_seconds, "How long one that left had stayed."),
      field("clip", &Event::clip, "The file in which a WriteClips node saves it, or empty."));
  bind_record<Description>(
      module, "Description", "What a language model said of a track, or of an event.",
      field("stream", &Description::stream), field("stream_name", &Description::stream_name),
      field("frame", &Description::frame, "The one that it was shown."),
      field("time", &Description::time), field("track_id", &Description::track),
      field("class_id", &Description::class_id), field("label", &Description::label),
      field("event", &Description::event, "None if it is of a track."),
      field("text", &Description::text))
      .def_prop_ro(
          "capture_time",
          [](const Description& answer) { return seconds_since_1970(answer.capture_time); },
          "That frame's, if it has one.");
  bind_record<Totals>(
      module, "Totals", "What has gone in and out.", field("went_in", &Totals::in),
      field("went_out", &Totals::out),
      field("dwell_seconds", &Totals::dwell_seconds, "The sum of the stays that have ended."),
      field("longest_dwell_seconds", &Totals::longest_dwell_seconds));
  bind_record<ClassTotals>(
      module, "ClassTotals", "The totals of one class.", field("class_id", &ClassTotals::class_id),
      field("label", &ClassTotals::label), field("totals", &ClassTotals::totals));
  bind_record<Occupant>(module, "Occupant", "An object that is in a zone.",
                        field("track_id", &Occupant::track), field("class_id", &Occupant::class_id),
                        field("label", &Occupant::label),
                        field("since", &Occupant::since, "The stream's time at which it came in."));
  bind_record<RegionCount>(
      module, "RegionCount", "What one line or zone of one stream has counted.",
      field("stream", &RegionCount::stream), field("stream_name", &RegionCount::stream_name),
      field("kind", &RegionCount::kind), field("name", &RegionCount::name),
      field("points", &RegionCount::points, "In pixels."),
      field("time", &RegionCount::time, "The stream's time when this was taken."),
      field("totals", &RegionCount::totals), field("by_class", &RegionCount::by_class),
      field("occupants", &RegionCount::occupants));
}

}  // namespace zerohop::python
