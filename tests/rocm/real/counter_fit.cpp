// Asks AMD's aqlprofile whether counters fit one pass, by having it build the packets.
// usage: counter-fit CHIP DIES ENGINES UNITS ARRAYS    with a line of BLOCK:EVENT words for each
// pass A + after an event adds it up over cycles.

#include <aqlprofile-sdk/aql_profile_v2.h>

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

hsa_status_t allocate(void** address, uint64_t bytes, aqlprofile_buffer_desc_flags_t, void*) {
  *address = std::calloc(1, bytes);
  return HSA_STATUS_SUCCESS;
}

void release(void* address, void*) {
  std::free(address);
}

hsa_status_t copy(void* destination, const void* source, size_t bytes, void*) {
  std::memcpy(destination, source, bytes);
  return HSA_STATUS_SUCCESS;
}

std::string verdict(aqlprofile_agent_handle_t agent, const std::string& pass) {
  aqlprofile_pmc_profile_t profile{.agent = agent};
  std::vector<aqlprofile_pmc_event_t> events;
  std::istringstream words(pass);
  for (std::string word; words >> word;) {
    const std::string name = word.substr(0, word.find(':'));
    hsa_ven_amd_aqlprofile_id_query_t block{.name = name.c_str()};
    if (aqlprofile_get_pmc_info(&profile, AQLPROFILE_INFO_BLOCK_ID, &block) != HSA_STATUS_SUCCESS) {
      return "no block " + name;
    }
    aqlprofile_pmc_event_t event{};
    event.block_name = static_cast<hsa_ven_amd_aqlprofile_block_name_t>(block.id);
    event.event_id = std::stoi(word.substr(name.size() + 1));
    if (word.ends_with('+')) event.flags.sq_flags.accum = AQLPROFILE_ACCUMULATION_HI_RES;
    for (; event.block_index < block.instance_count; ++event.block_index) events.push_back(event);
  }
  profile.events = events.data();
  profile.event_count = events.size();
  aqlprofile_handle_t handle{};
  aqlprofile_pmc_aql_packets_t packets{};
  const hsa_status_t status =
      aqlprofile_pmc_create_packets(&handle, &packets, profile, allocate, release, copy, nullptr);
  return status == HSA_STATUS_SUCCESS ? "fits" : "refused";
}

}  // namespace

int main(int /*count*/, char** words) {
  const auto number = [words](int index) { return static_cast<uint32_t>(std::stoi(words[index])); };
  const aqlprofile_agent_info_t chip{words[1], number(2), number(3), number(4), number(5)};
  aqlprofile_agent_handle_t agent{};
  if (aqlprofile_register_agent(&agent, &chip) != HSA_STATUS_SUCCESS) return 1;
  for (std::string pass; std::getline(std::cin, pass);) std::cout << verdict(agent, pass) << '\n';
}
