#pragma once

#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>

#include <cstddef>
#include <type_traits>

namespace wavemd {

/// A struct of public fields, with no base and no constructor. Its declaration is the only list of its fields.
template <class T>
concept PlainStruct = std::is_class_v<T> && std::is_aggregate_v<T> && !requires(T range) { range.begin(); };

struct AnyField {
    template <class T>
    operator T() const;  // NOLINT(google-explicit-constructor): it stands in for a value of any type
};

/// The most initialisers that the struct takes.
template <class T, class... Fields>
constexpr std::size_t fieldCount() {
    if constexpr (requires { T{Fields{}..., AnyField{}}; }) {
        return fieldCount<T, Fields..., AnyField>();
    } else {
        return sizeof...(Fields);
    }
}

/// Calls `visit` once, with all fields of `value` in their order.
template <PlainStruct T, class Visit>
void withFields(T& value, Visit& visit) {
    constexpr std::size_t count = fieldCount<T>();
    static_assert(count > 0 && count < 40);
#define WAVEMD_VISIT_FIELDS(z, n, unused)                    \
    if constexpr (count == (n)) {                            \
        auto& [BOOST_PP_ENUM_PARAMS_Z(z, n, field)] = value; \
        visit(BOOST_PP_ENUM_PARAMS_Z(z, n, field));          \
    }
    BOOST_PP_REPEAT_FROM_TO(1, 40, WAVEMD_VISIT_FIELDS, )
#undef WAVEMD_VISIT_FIELDS
}

}  // namespace wavemd
