// SIMULATED: the half of CUPTI's PM sampling that needs a GPU, as it behaves on an H100. The
// counters are a lock on the file "counters", and each decoding adds a byte to "decodings".
// An image is the number of its samples, and then the start and the end of each.
#include <cupti_pmsampling.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "timetable.h"

namespace {

int lock = -1;
int set_ups = 0;
uint64_t interval = 0;
uint64_t last_end = 1;
uint64_t started = 0;
uint64_t stopped = 0;

// Each try can only be too small, by the time between its two reads.
uint64_t realtime_offset() {
  uint64_t largest = 0;
  for (int attempt = 0; attempt < 10; ++attempt) {
    const uint64_t realtime = simulated::now(CLOCK_REALTIME);
    largest = std::max(largest, realtime - simulated::now());
  }
  return largest;
}

}  // namespace

CUptiResult cuptiPmSamplingGetCounterAvailability(CUpti_PmSampling_GetCounterAvailability_Params*) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* params) {
  params->pPmSamplingObject = reinterpret_cast<CUpti_PmSampling_Object*>(&lock);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* params) {
  ++set_ups;
  interval = params->samplingInterval;
  if (std::getenv("SIMULATED_ENDLESS_SET_UP") != nullptr) pause();
  lock = open("counters", O_CREAT | O_RDWR, 0666);
  return flock(lock, LOCK_EX | LOCK_NB) == 0 ? CUPTI_SUCCESS : CUPTI_ERROR_HARDWARE_BUSY;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params*) {
  close(lock);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params*) {
  started = simulated::now();
  stopped = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params*) {
  stopped = simulated::now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* params) {
  const char* most = std::getenv("SIMULATED_MOST_SAMPLES");
  const size_t slots = most != nullptr ? std::strtoul(most, nullptr, 10) : params->maxSamples;
  params->counterDataSize = sizeof(uint64_t) * (1 + 2 * slots);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params* params) {
  std::memset(params->pCounterData, 0, params->counterDataSize);
  return CUPTI_SUCCESS;
}

// The first sample after a start reaches back to the last, and what does not fit is gone.
CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* params) {
  auto* words = reinterpret_cast<uint64_t*>(params->pCounterDataImage);
  const size_t slots = params->counterDataImageSize / sizeof(uint64_t) / 2;
  const uint64_t until = stopped != 0 ? stopped : simulated::now();
  if (set_ups == 1 && std::getenv("SIMULATED_BROKEN_RING") != nullptr) return CUPTI_ERROR_UNKNOWN;
  params->decodeStopReason = CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
  for (uint64_t end = 0; (end = std::max(last_end, started) + interval) <= until; last_end = end) {
    if (words[0] == slots) {
      params->decodeStopReason = CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
      continue;
    }
    words[1 + 2 * words[0]] = last_end;
    words[2 + 2 * words[0]] = end;
    ++words[0];
  }
  const int log = open("decodings", O_CREAT | O_WRONLY | O_APPEND, 0666);
  const bool is_logged = write(log, ".", 1) == 1;
  close(log);
  return is_logged ? CUPTI_SUCCESS : CUPTI_ERROR_UNKNOWN;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* params) {
  params->numCompletedSamples = *reinterpret_cast<const uint64_t*>(params->pCounterDataImage);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(
    CUpti_PmSampling_CounterData_GetSampleInfo_Params* params) {
  static const uint64_t offset = realtime_offset();
  const auto* words = reinterpret_cast<const uint64_t*>(params->pCounterDataImage);
  params->startTimestamp = words[1 + 2 * params->sampleIndex] + offset;
  params->endTimestamp = words[2 + 2 * params->sampleIndex] + offset;
  return CUPTI_SUCCESS;
}
