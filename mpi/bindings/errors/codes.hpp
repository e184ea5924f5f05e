// Error codes. A failure's code holds its class and points to its text, for as long as that is among the latest.
#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "mpi/base/error.hpp"
#include "mpi/base/object.hpp"

namespace tessera::mpi::bindings {

// A failure whose code is settled: one that a user's callback returned, or one of a request.
class CodedError : public Error {
 public:
  CodedError(int code, const std::string& text, Ref<Object> owner = {});

  int code() const { return code_; }
  // If there is one, its handler hears of this in place of the call's own.
  Object* owner() const { return owner_.get(); }

 private:
  int code_;
  Ref<Object> owner_;
};

CodedError coded(const std::exception_ptr& failure);

// Throws unless a user's callback has returned MPI_SUCCESS.
void check_callback(int code, const char* callback);

int code_of(ErrorClass error_class);
int class_of_code(int code);
std::string text_of_code(int code);
// Such as MPI_ERR_RANK; for a user's code, its number.
std::string name_of_code(int code);

int add_error_class();
int add_error_code(int error_class);
void add_error_string(int code, std::string_view text);
void remove_error_class(int error_class);
void remove_error_code(int code);
void remove_error_string(int code);
// The value of the attribute MPI_LASTUSEDCODE.
int last_used_code();

}  // namespace tessera::mpi::bindings
