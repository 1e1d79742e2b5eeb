// A kernel's `printf`, with the grammar of `hipc.base.formats`. The format goes through the C library one conversion at
// a time, so that no argument is taken on trust.

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "cpu.h"

namespace hipc::cpu {
namespace {

struct Conversion {
    std::string flags, width, precision, size;
    bool has_precision = false;
    char letter = 0;  // 0 if the text is no conversion
    size_t length;
};

// `text` starts with a percent sign.
Conversion parse_conversion(std::string_view text) {
    size_t at = 1;
    auto take = [&](const char* characters, size_t most) {
        size_t start = at;
        while (at < text.size() && at - start < most && text[at] && strchr(characters, text[at])) at++;
        return std::string(text.substr(start, at - start));
    };
    auto take_number = [&] { return take("*", 1).empty() ? take("0123456789", SIZE_MAX) : "*"; };
    Conversion conversion;
    conversion.flags = take("-+ #0'", SIZE_MAX);
    conversion.width = take_number();
    conversion.has_precision = !take(".", 1).empty();
    if (conversion.has_precision) conversion.precision = take_number();
    conversion.size = take("h", 2);
    if (conversion.size.empty()) conversion.size = take("l", 2);
    if (conversion.size.empty()) conversion.size = take("Ljzt", 1);
    conversion.letter = take("diouxXcspfFeEgGaA%", 1)[0];
    conversion.length = at;
    return conversion;
}

template <class T>
std::string printed(const std::string& format, int width, int precision, T value) {
    std::string text(snprintf(nullptr, 0, format.c_str(), width, precision, value), '\0');
    snprintf(text.data(), text.size() + 1, format.c_str(), width, precision, value);
    return text;
}

// The conversion's arguments start at `words`.
std::string convert(const Conversion& conversion, const uint64_t* words) {
    auto number = [&](const std::string& text) -> int {
        long long value = text == "*" ? int32_t(*words++) : strtoll(text.c_str(), nullptr, 10);
        return std::clamp<long long>(value, -MAX_FIELD, MAX_FIELD);
    };
    int width = number(conversion.width);
    int precision = conversion.has_precision ? number(conversion.precision) : -1;
    uint64_t word = *words;
    char letter = conversion.letter;
    std::string start = "%" + conversion.flags + "*.*";
    if (strchr("diouxX", letter)) {
        const std::string& size = conversion.size;
        if (size.empty() || size[0] == 'h') return printed(start + size + letter, width, precision, int(word));
        return printed(start + "ll" + letter, width, precision, static_cast<long long>(word));
    }
    if (letter == 'c') return printed(start + letter, width, precision, int(word % 256));
    if (letter == 'p') return printed(start + letter, width, precision, reinterpret_cast<void*>(word));
    if (letter == 's') {
        std::string text = read_string(word).value_or(word ? "(bad pointer)" : "(null)");
        return printed(start + letter, width, precision, text.c_str());
    }
    double value;
    memcpy(&value, &word, sizeof value);
    return printed(start + letter, width, precision, value);
}

}  // namespace

// A conversion that is unknown or has no argument is printed as it stands.
std::string format_text(std::string_view format, const uint64_t* words, size_t count) {
    std::string text;
    while (true) {
        size_t percent = format.find('%');
        text += format.substr(0, percent);
        if (percent == format.npos) return text;
        format.remove_prefix(percent);
        Conversion conversion = parse_conversion(format);
        std::string_view spelling = format.substr(0, conversion.letter ? conversion.length : 1);
        format.remove_prefix(spelling.size());
        size_t needed = 1 + std::count(spelling.begin(), spelling.end(), '*');
        if (!conversion.letter || conversion.letter == '%') {
            text += '%';
        } else if (needed > count) {
            text += spelling;
            count = 0;
        } else {
            text += convert(conversion, words);
            words += needed;
            count -= needed;
        }
    }
}

}  // namespace hipc::cpu
