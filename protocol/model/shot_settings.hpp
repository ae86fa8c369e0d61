// A Shot as named pieces of text. HTTP's query parameters and the CLI's options are the same, and are read here.
#pragma once

#include <diorama/render.hpp>
#include <diorama/result.hpp>
#include <map>
#include <span>

namespace diorama::protocol {

struct ShotSetting {
    std::string_view name;
    /// What its text looks like, such as "X,Y,Z".
    std::string_view form;
    std::string_view help;
};

std::span<const ShotSetting> shot_settings();

/// By the names of shot_settings().
using ShotTexts = std::map<std::string, std::string, std::less<>>;

// These check spelling, and leave ranges to the renderer. They fail with `invalid_argument` and the setting's name.

/// All but the shot's images.
Result<Shot> read_shot(const ShotTexts& texts);
/// By default, colour. The default format is png for colour, and npy for the other outputs.
Result<ImageKind> read_image_kind(const std::optional<std::string>& output, const std::optional<std::string>& format);
Result<double> read_number(std::string_view text, std::string_view name);

}  // namespace diorama::protocol
