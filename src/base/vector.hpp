#pragma once

#include <cmath>
#include <type_traits>

#include "base/qualifiers.hpp"

namespace wavemd {

template <class T>
struct Vec3 {
    T x{}, y{}, z{};

    WAVEMD_HOST_DEVICE constexpr T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
    WAVEMD_HOST_DEVICE constexpr const T& operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

    template <class U>
    WAVEMD_HOST_DEVICE constexpr Vec3<U> as() const {
        return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
    }

    WAVEMD_HOST_DEVICE constexpr Vec3 operator-() const { return {-x, -y, -z}; }
    WAVEMD_HOST_DEVICE constexpr Vec3 operator+(const Vec3& b) const { return {x + b.x, y + b.y, z + b.z}; }
    WAVEMD_HOST_DEVICE constexpr Vec3 operator-(const Vec3& b) const { return {x - b.x, y - b.y, z - b.z}; }
    WAVEMD_HOST_DEVICE constexpr Vec3 operator*(T s) const { return {x * s, y * s, z * s}; }
    WAVEMD_HOST_DEVICE constexpr Vec3 operator/(T s) const { return {x / s, y / s, z / s}; }
    WAVEMD_HOST_DEVICE constexpr Vec3& operator+=(const Vec3& b) { return *this = *this + b; }
    WAVEMD_HOST_DEVICE constexpr Vec3& operator-=(const Vec3& b) { return *this = *this - b; }
    WAVEMD_HOST_DEVICE constexpr Vec3& operator*=(T s) { return *this = *this * s; }
    bool operator==(const Vec3&) const = default;
};

template <class T>
WAVEMD_HOST_DEVICE constexpr Vec3<T> operator*(std::type_identity_t<T> s, const Vec3<T>& a) {
    return a * s;
}

template <class T>
WAVEMD_HOST_DEVICE constexpr T dot(const Vec3<T>& a, const Vec3<T>& b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T>
WAVEMD_HOST_DEVICE constexpr Vec3<T> cross(const Vec3<T>& a, const Vec3<T>& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The product component by component.
template <class T>
WAVEMD_HOST_DEVICE constexpr Vec3<T> scaled(const Vec3<T>& a, const Vec3<T>& b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
}

template <class T>
WAVEMD_HOST_DEVICE constexpr T norm2(const Vec3<T>& a) {
    return dot(a, a);
}

template <class T>
WAVEMD_HOST_DEVICE T norm(const Vec3<T>& a) {
    return std::sqrt(norm2(a));
}

/// A 3x3 matrix as three rows: m[row][column], or m.x.y.
template <class T>
struct Mat3 {
    Vec3<T> x, y, z;

    WAVEMD_HOST_DEVICE constexpr Vec3<T>& operator[](int row) { return row == 0 ? x : row == 1 ? y : z; }
    WAVEMD_HOST_DEVICE constexpr const Vec3<T>& operator[](int row) const { return row == 0 ? x : row == 1 ? y : z; }

    template <class U>
    WAVEMD_HOST_DEVICE constexpr Mat3<U> as() const {
        return {x.template as<U>(), y.template as<U>(), z.template as<U>()};
    }

    WAVEMD_HOST_DEVICE constexpr Mat3 operator+(const Mat3& b) const { return {x + b.x, y + b.y, z + b.z}; }
    WAVEMD_HOST_DEVICE constexpr Mat3 operator-(const Mat3& b) const { return {x - b.x, y - b.y, z - b.z}; }
    WAVEMD_HOST_DEVICE constexpr Mat3 operator*(T s) const { return {x * s, y * s, z * s}; }
    WAVEMD_HOST_DEVICE constexpr Vec3<T> operator*(const Vec3<T>& v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }
    WAVEMD_HOST_DEVICE constexpr Mat3& operator+=(const Mat3& b) { return *this = *this + b; }
    WAVEMD_HOST_DEVICE constexpr Mat3& operator-=(const Mat3& b) { return *this = *this - b; }
    bool operator==(const Mat3&) const = default;
};

/// A row vector times a matrix: the sum of v[k] times row k.
template <class T>
WAVEMD_HOST_DEVICE constexpr Vec3<T> operator*(const Vec3<T>& v, const Mat3<T>& m) {
    return m.x * v.x + m.y * v.y + m.z * v.z;
}

template <class T>
WAVEMD_HOST_DEVICE constexpr Mat3<T> operator*(const Mat3<T>& a, const Mat3<T>& b) {
    return {a.x * b, a.y * b, a.z * b};
}

template <class T>
WAVEMD_HOST_DEVICE constexpr Mat3<T> outer(const Vec3<T>& a, const Vec3<T>& b) {
    return {b * a.x, b * a.y, b * a.z};
}

template <class T>
WAVEMD_HOST_DEVICE constexpr Mat3<T> diagonalMatrix(const Vec3<T>& d) {
    return {{d.x, 0, 0}, {0, d.y, 0}, {0, 0, d.z}};
}

template <class T>
WAVEMD_HOST_DEVICE constexpr Mat3<T> transposed(const Mat3<T>& m) {
    return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

/// Whether anything stands below the diagonal.
template <class T>
WAVEMD_HOST_DEVICE constexpr bool hasShear(const Mat3<T>& m) {
    return m.y.x != 0 || m.z.x != 0 || m.z.y != 0;
}

template <class T>
WAVEMD_HOST_DEVICE constexpr T trace(const Mat3<T>& m) {
    return m.x.x + m.y.y + m.z.z;
}

template <class T>
WAVEMD_HOST_DEVICE constexpr T determinant(const Mat3<T>& m) {
    return dot(m.x, cross(m.y, m.z));
}

template <class T>
WAVEMD_HOST_DEVICE constexpr Mat3<T> inverse(const Mat3<T>& m) {
    return transposed(Mat3<T>{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)}) * (1 / determinant(m));
}

/// Two and four values that a kernel moves with one instruction.
template <class T>
struct alignas(2 * sizeof(T)) Vec2 {
    T x, y;
};

template <class T>
struct alignas(4 * sizeof(T)) Vec4 {
    T x, y, z, w;

    WAVEMD_HOST_DEVICE constexpr Vec3<T> xyz() const { return {x, y, z}; }
};

template <class T>
WAVEMD_HOST_DEVICE constexpr Vec4<T> withW(const Vec3<T>& v, std::type_identity_t<T> w) {
    return {v.x, v.y, v.z, w};
}

using Float2 = Vec2<float>;
using Float3 = Vec3<float>;
using Float4 = Vec4<float>;
using Double3 = Vec3<double>;
using Int2 = Vec2<int>;
using Int3 = Vec3<int>;
using Int4 = Vec4<int>;
using Tensor = Mat3<double>;

}  // namespace wavemd
