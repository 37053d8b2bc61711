// The probe images of this process. Callers hold the loader's lock, or run before any thread.
#pragma once

#include <cstdint>

#include "binary/patch/image.h"

namespace waveprof::agent::probes {

using binary::patch::ImageHeader;

// Writable memory for an image, within a jump's reach of its module; null if there is none.
ImageHeader* map_near_module(const ImageHeader& header, uint64_t bias);
// Makes an image that was copied there executable. Its probes are still off.
bool bind_image(ImageHeader& image, uint64_t bias);
// Switches on an image whose code is ready.
void activate_image(const ImageHeader& image, uint64_t bias);
// The same, as soon as the next recording starts.
bool activate_image_later(const ImageHeader& image, uint64_t bias);
// The module with this bias is no longer loaded.
void forget_image(uint64_t bias);

// How far an image lies from where it was planned.
int64_t shift_of(const ImageHeader& image, uint64_t bias);
// Writes jumps, sorted by address, over the code of the module with this bias. No other
// thread may be running that code.
bool write_patches(std::span<const binary::patch::Patch> patches, uint64_t bias, int64_t shift);

}  // namespace waveprof::agent::probes
