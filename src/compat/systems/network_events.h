// PAPI's names for the traffic of a network interface, such as net:::eth0:rx:byte.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::compat {

struct NetworkQuantity {
  const char* ending;  // of the event's name
  const char* series;
  const char* description;
};

inline constexpr NetworkQuantity kNetworkQuantities[] = {
    {":rx:byte", "network_received", "Bytes received"},
    {":rx:packet", "network_packets_received", "Packets received"},
    {":tx:byte", "network_sent", "Bytes sent"},
    {":tx:packet", "network_packets_sent", "Packets sent"},
};

struct NetworkEvent {
  std::string name;
  std::string interface;
  const NetworkQuantity* quantity;
};

// Nothing for any other name.
std::optional<NetworkEvent> find_network_event(const std::string& name);
// Those of this machine's interfaces.
std::vector<NetworkEvent> list_network_events();

}  // namespace waveprof::compat
