#include "compat/systems/network_events.h"

#include "base/files.h"

namespace waveprof::compat {
namespace {

constexpr std::string_view kPrefix = "net:::";
constexpr char kInterfaces[] = "/sys/class/net";

}  // namespace

std::optional<NetworkEvent> find_network_event(const std::string& name) {
  if (!name.starts_with(kPrefix)) return std::nullopt;
  const std::string_view rest = std::string_view(name).substr(kPrefix.size());
  for (const NetworkQuantity& quantity : kNetworkQuantities) {
    if (!rest.ends_with(quantity.ending)) continue;
    return NetworkEvent{name, std::string(rest.substr(0, rest.rfind(quantity.ending))), &quantity};
  }
  return std::nullopt;
}

std::vector<NetworkEvent> list_network_events() {
  std::vector<NetworkEvent> events;
  if (!is_folder(kInterfaces)) return events;
  for (const std::string& path : list_folder(kInterfaces)) {
    if (!is_folder(path)) continue;
    const std::string interface = file_name(path);
    for (const NetworkQuantity& quantity : kNetworkQuantities)
      events.push_back({std::string(kPrefix) + interface + quantity.ending, interface, &quantity});
  }
  return events;
}

}  // namespace waveprof::compat
