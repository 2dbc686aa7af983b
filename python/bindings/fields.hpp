#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "casters.hpp"

// One list of a struct's fields gives its keywords, properties, docstring and type annotations.

namespace zerohop::python {

/// An argument that is annotated as a T, and converted later, when a wrong one can be named.
template <class T>
struct Given {
  nb::handle source;
};

/// nanobind adds `| None` for an argument whose default is None.
template <class T>
struct WithoutNone : std::type_identity<T> {};
template <class T>
struct WithoutNone<std::optional<T>> : std::type_identity<T> {};

Error bad_argument(const char* name, nb::handle given, const std::string& remedy);

template <class T>
T converted(const Given<T>& given, const char* name) {
  if constexpr (std::is_same_v<T, Device> || std::is_same_v<T, Devices>) {
    // Its own error says what is wrong.
    return T::parse(nb::str(given.source).c_str());
  } else {
    if (T value{}; nb::try_cast(given.source, value)) {
      return value;
    }
    std::string remedy = "give a value of the type that help() shows";
    if constexpr (Worded<T>) {
      remedy = "use one of";
      for (const auto& [word, meaning] : kWords<T>.table) {
        remedy.append(remedy.ends_with('\'') ? ", '" : " '").append(word).append("'");
      }
    }
    throw bad_argument(name, given.source, remedy);
  }
}

/// Classes by name or number.
using Classes = std::vector<std::variant<std::string, int>>;

template <class T>
void assign(T& to, T from) {
  to = std::move(from);
}
inline void assign(float& to, double from) {
  to = static_cast<float>(from);
}
inline void assign(double& to, float from) {
  to = shortest(from);
}
void assign(std::vector<std::string>& to, const Classes& from);
void assign(Classes& to, const std::vector<std::string>& from);

/// A member, perhaps of a member, that Python sees as a `Shown`.
template <class Shown, bool IsRequired, class... Path>
struct Field {
  using Value = Shown;

  const char* name;
  const char* doc;
  std::tuple<Path...> path;

  Field<Shown, true, Path...> required() const { return {name, doc, path}; }
  Field<Classes, IsRequired, Path...> of_classes() const { return {name, doc, path}; }

  template <class Struct>
  Shown get(const Struct& whole) const {
    Shown value{};
    assign(value, std::apply([&](auto... steps) { return (whole.*....*steps); }, path));
    return value;
  }

  template <class Struct>
  void set(Struct& whole, const Given<Shown>& given) const {
    assign(std::apply([&](auto... steps) -> auto& { return (whole.*....*steps); }, path),
           converted(given, name));
  }

  template <class Struct>
  auto argument(const Struct& defaults) const {
    if constexpr (IsRequired) {
      return nb::arg(name);
    } else {
      return nb::arg(name) = nb::cast(get(defaults));
    }
  }
};

template <class Member>
using ShownAs = std::conditional_t<std::is_same_v<Member, float>, double, Member>;

template <class Struct, class Member>
auto field(const char* name, Member Struct::* member, const char* doc = "") {
  return Field<ShownAs<Member>, false, Member Struct::*>{name, doc, {member}};
}

template <class Struct, class Part, class Member>
auto field(const char* name, Part Struct::* part, Member Part::* member, const char* doc = "") {
  return Field<ShownAs<Member>, false, Part Struct::*, Member Part::*>{name, doc, {part, member}};
}

/// The text, with a line for each field that has a doc. It lasts as long as the process.
const char* docstring(const char* text,
                      const std::vector<std::pair<const char*, const char*>>& fields);

/// Gives a class whose fields have these names a repr, equality and `to_dict`.
void add_record_methods(nb::handle type, const std::vector<const char*>& names);
/// For one whose constructor takes the fields: `replace`, and pickling.
void add_value_methods(nb::handle type);

/// Defines a method that takes `Leading...`, and then the fields of an Options as keywords.
template <class Options, class... Leading>
struct Keywords {
  template <class Class, class Function, class... Arguments, class... Fields>
  static void define(Class& type, const char* name, const char* doc, Function function,
                     const std::tuple<Arguments...>& leading, const Fields&... fields) {
    // NOLINTNEXTLINE(performance-unnecessary-value-param): the caller names these types.
    const auto call = [=](Leading... first, Given<typename Fields::Value>... given) {
      Options options;
      (fields.set(options, given), ...);
      return function(first..., std::move(options));
    };
    const Options defaults;
    std::apply(
        [&](const auto&... first) {
          type.def(name, call, first..., fields.argument(defaults)...,
                   docstring(doc, {{fields.name, fields.doc}...}));
        },
        leading);
  }
};

/// A class that Python only reads.
template <class Struct, class... Bases, class... Fields>
nb::class_<Struct, Bases...> bind_record(nb::handle scope, const char* name, const char* doc,
                                         const Fields&... fields) {
  nb::class_<Struct, Bases...> type(scope, name, doc);
  (type.def_prop_ro(
       fields.name, [fields](const Struct& whole) { return fields.get(whole); },
       nb::rv_policy::move, fields.doc),
   ...);
  add_record_methods(type, {fields.name...});
  return type;
}

/// One that Python also makes, from its fields. `Bound` is an `Options`, or is made of one.
template <class Bound, class Options, class... Bases, class... Fields>
auto bind_value_as(nb::handle scope, const char* name, const char* doc, const Fields&... fields) {
  auto type = bind_record<Bound, Bases...>(scope, name, doc, fields...);
  const auto make = [](Bound* place, Options options) { new (place) Bound(std::move(options)); };
  Keywords<Options, Bound*>::define(type, "__init__", doc, make, std::tuple(), fields...);
  add_value_methods(type);
  return type;
}

template <class Struct, class... Fields>
auto bind_value(nb::handle scope, const char* name, const char* doc, const Fields&... fields) {
  return bind_value_as<Struct, Struct>(scope, name, doc, fields...);
}

}  // namespace zerohop::python

// NOLINTBEGIN(readability-identifier-naming): nanobind's protocol
template <class T>
struct nanobind::detail::type_caster<zerohop::python::Given<T>> {
  NB_TYPE_CASTER(zerohop::python::Given<T>,
                 make_caster<typename zerohop::python::WithoutNone<T>::type>::Name)

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.source = source;
    return true;
  }
};
// NOLINTEND(readability-identifier-naming)
