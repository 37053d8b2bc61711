// Compiles only if what launch/amd/smi_sensors.cpp assumes of AMD SMI agrees with its header.
#include <amd_smi/amdsmi.h>

#include <cstddef>

#include "launch/amd/smi_constants.h"

using namespace waveprof::smi;

static_assert(kInitializeGpus == AMDSMI_INIT_AMD_GPUS);
static_assert(kEdgeSensor == AMDSMI_TEMPERATURE_TYPE_EDGE);
static_assert(kHotspotSensor == AMDSMI_TEMPERATURE_TYPE_HOTSPOT);
static_assert(kCurrentTemperature == AMDSMI_TEMP_CURRENT);
static_assert(kShaderClock == AMDSMI_CLK_TYPE_GFX);
static_assert(kMemoryClock == AMDSMI_CLK_TYPE_MEM);
static_assert(kVideoMemory == AMDSMI_MEM_TYPE_VRAM);

static_assert(offsetof(amdsmi_asic_info_t, market_name) == 0);
static_assert(offsetof(amdsmi_engine_usage_t, gfx_activity) == 0);
static_assert(offsetof(amdsmi_engine_usage_t, umc_activity) == 4);
static_assert(offsetof(amdsmi_clk_info_t, clk) == 0);
// Either first, or just behind the 64-bit reading that newer releases put there.
static_assert(offsetof(amdsmi_power_info_t, current_socket_power) <= 8);

static_assert(sizeof(amdsmi_asic_info_t) <= kLargestStruct);
static_assert(sizeof(amdsmi_engine_usage_t) <= kLargestStruct);
static_assert(sizeof(amdsmi_clk_info_t) <= kLargestStruct);
static_assert(sizeof(amdsmi_power_info_t) <= kLargestStruct);
