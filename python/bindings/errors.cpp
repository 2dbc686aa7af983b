#include "errors.hpp"

#include <utility>

#include "bindings.hpp"

namespace zerohop::python {
namespace {

thread_local std::shared_ptr<Raised> raised_here;

/// It is looked up once, so that an error can be raised while Python ends.
nb::handle error_type() {
  static const nb::handle type =
      nb::object(nb::module_::import_("zerohop._error").attr("Error")).release();
  return type;
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetObject(error_type().ptr(), error_to_python(error).ptr());
  }
}

}  // namespace

nb::object error_to_python(const Error& error) {
  return error_type()(error.code(), error.cause(), error.remedy(), error.node(), error.seen(),
                      error.expected(), error.pipeline());
}

std::optional<Error> error_from_python(nb::handle exception) {
  if (!nb::isinstance(exception, error_type())) {
    return std::nullopt;
  }
  const auto text = [&](const char* name) {
    return nb::cast<std::string>(nb::str(exception.attr(name)));
  };
  return Error(text("code"), text("cause"), text("remedy"))
      .with_node(text("node"))
      .with_values(text("seen"), text("expected"))
      .with_pipeline(text("pipeline"));
}

Raised::Scope::Scope(std::shared_ptr<Raised> raised)
    : outer_(std::exchange(raised_here, std::move(raised))) {}

Raised::Scope::~Scope() {
  raised_here = std::move(outer_);
}

std::shared_ptr<Raised> Raised::of_this_thread() {
  return raised_here ? raised_here : std::make_shared<Raised>();
}

Error Raised::keep(const nb::python_error& exception, const std::string& node) {
  std::optional<Error> error = error_from_python(exception.value());
  if (!error) {
    const auto what = nb::cast<std::string>(nb::repr(exception.value()));
    error.emplace("runtime.node_failed", "node '" + node + "' raised " + what,
                  "mend the node, or catch the exception inside it");
  }
  if (!exception_) {
    exception_.emplace(nb::borrow(exception.value()));
    stand_in_ = error->what();
  }
  return *error;
}

void Raised::raise(const Error& error) {
  nb::object shown = error_to_python(error);
  if (exception_ && stand_in_ == error.what()) {
    // KeyboardInterrupt and SystemExit must stay what they are.
    if (const nb::handle own = exception_->get(); nb::isinstance(own, PyExc_Exception)) {
      shown.attr("__cause__") = own;
    } else {
      shown = nb::borrow(own);
    }
  }
  PyErr_SetObject(shown.type().ptr(), shown.ptr());
  throw nb::python_error();
}

void bind_errors() {
  error_type();
  nb::register_exception_translator(translate);
}

}  // namespace zerohop::python
