// PyTorch's headers include this one, but do not ship it. The observer uses nothing that needs it.
#pragma once

#include <string>

namespace nlohmann {
struct json {
    json();
    template <class T> json(const T &);
    template <class T> T get() const;
    std::string dump() const;
    static json parse(const std::string &);
};
} // namespace nlohmann
