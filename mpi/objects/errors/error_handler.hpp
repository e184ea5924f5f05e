#pragma once

#include <functional>
#include <string>

#include "mpi/base/object.hpp"

namespace tessera::mpi {

enum class ObjectKind { communicator, datatype, window, file, session };

const char* kind_name(ObjectKind kind);

// What to do about an error. The bindings do it, since only they know codes and handles.
class ErrorHandler final : public Object {
 public:
  enum class Action { fatal, abort, return_code, call };
  // The object is null if there is none. As in MPICH, the handler may change the code that the call returns.
  using Callback = std::function<int(Object* object, int code)>;

  static ErrorHandler& errors_are_fatal();
  static ErrorHandler& errors_abort();
  static ErrorHandler& errors_return();

  ErrorHandler(ObjectKind serves, Callback call) : action(Action::call), callback(std::move(call)), kind_(serves) {}

  // Throws if a user made it for another kind of object.
  void check_serves(ObjectKind kind) const;

  const Action action;
  const Callback callback;

 private:
  explicit ErrorHandler(Action predefined) : action(predefined) { retain(); }

  ObjectKind kind_{};
};

// A communicator, window, file or session: what an error is raised on.
class ErrorScope : public Object {
 public:
  ObjectKind kind() const { return kind_; }
  ErrorHandler& error_handler() const { return *handler_; }
  void set_error_handler(ErrorHandler& handler) {
    handler.check_serves(kind_);
    handler_ = handler;
    is_handler_chosen_ = true;
  }
  void inherit_error_handler(const ErrorScope& parent) {
    handler_ = parent.handler_;
    is_handler_chosen_ = parent.is_handler_chosen_;
  }
  // Whether anybody has set one, here or on what it was inherited from.
  bool is_handler_chosen() const { return is_handler_chosen_; }

  std::string name;

 protected:
  explicit ErrorScope(ObjectKind kind, ErrorHandler& handler = ErrorHandler::errors_are_fatal()) : kind_(kind) {
    set_error_handler(handler);
    is_handler_chosen_ = false;
  }

 private:
  ObjectKind kind_;
  bool is_handler_chosen_ = false;
  Ref<ErrorHandler> handler_;
};

}  // namespace tessera::mpi
