#include "fields.hpp"

#include <deque>

namespace zerohop::python {
namespace {

using namespace nb::literals;

nb::dict fields_of(nb::handle record) {
  nb::dict fields;
  for (const nb::handle name : record.attr("__match_args__")) {
    fields[name] = record.attr(name);
  }
  return fields;
}

nb::object plain(nb::handle value) {
  if (nb::hasattr(value, "to_dict")) {
    return value.attr("to_dict")();
  }
  if (!nb::isinstance<nb::list>(value)) {
    return nb::borrow(value);
  }
  nb::list items;
  for (const nb::handle item : value) {
    items.append(plain(item));
  }
  return items;
}

nb::dict to_dict(nb::handle record) {
  nb::dict fields;
  for (const auto [name, value] : fields_of(record)) {
    fields[name] = plain(value);
  }
  return fields;
}

nb::str represent(nb::handle record) {
  nb::list parts;
  for (const auto [name, value] : fields_of(record)) {
    parts.append(nb::str("{}={!r}").format(name, value));
  }
  return nb::str("{}({})").format(record.type().attr("__name__"),
                                  nb::str(", ").attr("join")(parts));
}

bool is_equal(nb::handle record, nb::handle other) {
  return other.type().is(record.type()) && fields_of(record).equal(fields_of(other));
}

nb::object replace(nb::handle value, const nb::kwargs& changes) {
  nb::dict fields = fields_of(value);
  for (const auto [name, changed] : changes) {
    if (!fields.contains(name)) {
      throw Error("misconfig.option", nb::str("there is no option {!r}").format(name).c_str(),
                  nb::str("use one of {}").format(nb::str(", ").attr("join")(fields)).c_str());
    }
    fields[name] = changed;
  }
  return value.type()(**fields);
}

template <class Function, class... Extra>
void add_method(nb::handle type, const char* name, Function function, const Extra&... extra) {
  nb::cpp_function_def(function, nb::scope(type), nb::name(name), nb::is_method(), extra...);
}

}  // namespace

Error bad_argument(const char* name, nb::handle given, const std::string& remedy) {
  const nb::object brief = nb::module_::import_("reprlib").attr("repr")(given);
  return {"misconfig.option", std::string(name) + " cannot be " + nb::cast<std::string>(brief),
          remedy};
}

void assign(std::vector<std::string>& to, const Classes& from) {
  to.clear();
  for (const auto& one : from) {
    const int* const number = std::get_if<int>(&one);
    to.push_back(number != nullptr ? std::to_string(*number) : std::get<std::string>(one));
  }
}

void assign(Classes& to, const std::vector<std::string>& from) {
  to.assign(from.begin(), from.end());
}

const char* docstring(const char* text,
                      const std::vector<std::pair<const char*, const char*>>& fields) {
  static std::deque<std::string> kept;
  std::string lines;
  for (const auto& [name, doc] : fields) {
    if (*doc != '\0') {
      lines.append("\n    ").append(name).append(": ").append(doc);
    }
  }
  return kept.emplace_back(text + (lines.empty() ? "" : "\n\nArgs:" + lines)).c_str();
}

void add_record_methods(nb::handle type, const std::vector<const char*>& names) {
  nb::list listed;
  for (const char* const name : names) {
    listed.append(name);
  }
  type.attr("__match_args__") = nb::tuple(listed);
  add_method(type, "__repr__", represent);
  add_method(type, "__eq__", is_equal, "other"_a.none());
  add_method(type, "to_dict", to_dict, nb::sig("def to_dict(self) -> dict[str, typing.Any]"),
             "Its fields, and theirs in turn, as plain values.");
}

void add_value_methods(nb::handle type) {
  add_method(type, "replace", replace,
             nb::sig("def replace(self, **changes: typing.Any) -> typing.Self"),
             "A copy with other values for some fields.");
  add_method(
      type, "__reduce__",
      [](nb::handle value) {
        return nb::make_tuple(value.type(), nb::tuple(fields_of(value).values()));
      },
      nb::sig("def __reduce__(self) -> tuple[typing.Any, ...]"));
}

}  // namespace zerohop::python
