// {fmt}'s out-of-line part, compiled once: Debian has no archive of it, and header-only use slows every file's build.
#include <fmt/format-inl.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;

// Only these versions declare it extern.
#if FMT_VERSION >= 100000 && FMT_VERSION < 110100
template void fmt::detail::vformat_to<char>(buffer<char>&, string_view, vformat_args<char>::type, locale_ref);
#endif
