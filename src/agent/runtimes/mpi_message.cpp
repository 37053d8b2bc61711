#include "agent/runtimes/mpi_message.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "agent/runtimes/wrapping.h"

namespace waveprof::agent::mpi {
namespace {

// What differs between the families of implementation.
struct Abi {
  Word world;
  Word in_place;
  Word ignored_status;
  int source_field;  // of MPI_Status
  int no_process;
  int is_root;  // MPI_ROOT
  bool handles_are_pointers;
};
constexpr Abi kMpichAbi{0x44000000, ~Word{0}, 1, 2, -1, -3, false};
constexpr Abi kOpenMpiAbi{0, 1, 0, 0, -2, -4, true};
constexpr size_t kReceiveStatus = 6;

constinit Abi abi{};
constinit std::atomic<bool> abi_is_known = false;

constinit Wrapped type_size("PMPI_Type_size_x");
constinit Wrapped get_count("PMPI_Get_count");
constinit Wrapped get_large_count("PMPI_Get_count_c");
constinit Wrapped comm_rank("PMPI_Comm_rank");
constinit Wrapped comm_size("PMPI_Comm_size");
constinit Wrapped remote_size("PMPI_Comm_remote_size");
constinit Wrapped test_inter("PMPI_Comm_test_inter");
constinit Wrapped type_from_fortran("PMPI_Type_f2c");
constinit Wrapped comm_from_fortran("PMPI_Comm_f2c");

int ask(Wrapped& function, Word handle) {
  int answer = 0;
  if (const auto real = function.as<int(Word, int*)>()) real(handle, &answer);
  return answer;
}

// MPI ends the program when asked about a datatype that the call ignored, so each method reads only
// what the standard says is significant.
class Call {
 public:
  Call(const Arguments& arguments, Language language)
      : arguments_(arguments),
        is_fortran_(language == Language::kFortran),
        is_large_(language == Language::kLargeC) {}

  int number(size_t i) const {
    return is_fortran_ ? *reinterpret_cast<const int*>(arguments_[i])
                       : static_cast<int>(arguments_[i]);
  }

  int64_t count(size_t i) const {
    return is_large_ ? static_cast<int64_t>(arguments_[i]) : number(i);
  }

  uint64_t bytes(int64_t count, size_t type) const {
    int64_t size = 0;
    const auto real = type_size.as<int(Word, int64_t*)>();
    if (count > 0 && real != nullptr) real(handle(type, type_from_fortran), &size);
    return size > 0 ? count * size : 0;
  }

  // Of the count at `i` and the type after it.
  uint64_t block(size_t i) const { return bytes(count(i), i + 1); }

  Message sent() const {
    return number(3) == abi.no_process ? Message{} : Message{block(1), "peer", number(3)};
  }

  Message received() const {
    if (is_fortran_) return sent();
    const int* status = reinterpret_cast<const int*>(arguments_[kReceiveStatus]);
    const int source = status[abi.source_field];
    if (count(1) == 0 || source == abi.no_process) return {0, "peer", source};
    int64_t received = 0;
    const auto real = (is_large_ ? get_large_count : get_count).as<int(const int*, Word, void*)>();
    if (real != nullptr) real(status, arguments_[2], &received);
    return {bytes(is_large_ ? received : static_cast<int>(received), 2), "peer", source};
  }

  // On an intercommunicator, the root's group names no rank, and moves nothing of its own.
  Message rooted(size_t root, size_t count) const {
    return number(root) < 0 ? Message{} : Message{block(count), "root", number(root)};
  }

  // For calls whose `buffer` may be MPI_IN_PLACE; then `shared` describes this rank's block.
  uint64_t own_block(size_t buffer, size_t shared) const {
    return block(is_in_place(buffer) ? shared : buffer + 1);
  }
  uint64_t own_of_many(size_t buffer, size_t counts, size_t type, size_t comm) const {
    if (!is_in_place(buffer)) return block(buffer + 1);
    return bytes(count_for(counts, ask(comm_rank, handle(comm, comm_from_fortran))), type);
  }

  int peers(size_t comm) const {
    const Word communicator = handle(comm, comm_from_fortran);
    return ask(ask(test_inter, communicator) != 0 ? remote_size : comm_size, communicator);
  }

  uint64_t sent_to_each() const {
    const size_t counts = is_in_place(0) ? 5 : 1;
    int64_t total = 0;
    for (int peer = peers(8); peer-- > 0;) total += count_for(counts, peer);
    return bytes(total, counts + 2);
  }

 private:
  Word handle(size_t i, Wrapped& convert) const {
    if (!is_fortran_) return arguments_[i];
    return abi.handles_are_pointers ? convert.as<Word(int)>()(number(i)) : number(i);
  }
  int64_t count_for(size_t i, int peer) const {
    return is_large_ ? reinterpret_cast<const int64_t*>(arguments_[i])[peer]
                     : reinterpret_cast<const int*>(arguments_[i])[peer];
  }
  bool is_in_place(size_t i) const { return arguments_[i] == abi.in_place; }

  const Arguments& arguments_;
  bool is_fortran_;
  bool is_large_;
};

// Fortran's MPI_IN_PLACE cannot be told from a buffer, so these are described in C only.
Message describe_exchange(Shape shape, const Call& call) {
  const auto at_root = [&call](size_t root, const auto& bytes) {
    return call.number(root) < 0 ? Message{} : Message{bytes(), "root", call.number(root)};
  };
  switch (shape) {
    case Shape::kGather:
      return at_root(6, [&] { return call.own_block(0, 4); });
    case Shape::kGatherVarying:
      return at_root(7, [&] { return call.own_of_many(0, 4, 6, 8); });
    case Shape::kScatter:
      return at_root(6, [&] { return call.own_block(3, 1); });
    case Shape::kScatterVarying:
      return at_root(7, [&] { return call.own_of_many(4, 1, 3, 8); });
    case Shape::kAllGather:
      return {call.own_block(0, 4)};
    case Shape::kAllGatherVarying:
      return {call.own_of_many(0, 4, 6, 7)};
    case Shape::kAllToAll:
      return {call.own_block(0, 4) * call.peers(6)};
    case Shape::kAllToAllVarying:
      return {call.sent_to_each()};
    default:
      return {};
  }
}

// Of the array of kind `kind`; 0 where the call ignores it.
int array_length(const Arguments& arguments, std::string_view kinds, char kind) {
  const Word communicator = arguments[kinds.find('C')];
  if (kind == 'l') return ask(comm_size, communicator);
  if (kind == 's' && arguments[0] == abi.in_place) return 0;
  if (kind == 'r') {
    const bool is_inter = ask(test_inter, communicator) != 0;
    const int root = static_cast<int>(arguments[kinds.find('R')]);
    if (root != (is_inter ? abi.is_root : ask(comm_rank, communicator))) return 0;
  }
  return Call(arguments, Language::kC).peers(kinds.find('C'));
}

// A call that does not block reads its arrays later. The program leaves its own alone until then,
// so one copy for each address lasts long enough.
bool narrow_array(Word& array, int length) {
  if (length == 0) return true;
  const std::span wide(reinterpret_cast<const int64_t*>(array), length);
  if (!std::ranges::all_of(wide, std::in_range<int, int64_t>)) return false;
  static auto* const copies = new std::map<std::pair<Word, int>, std::vector<int>>;
  static Mutex mutex;
  const std::lock_guard lock(mutex);
  std::vector<int>& copy = (*copies)[{array, length}];
  if (!std::ranges::equal(copy, wide)) copy.assign(wide.begin(), wide.end());
  array = reinterpret_cast<Word>(copy.data());
  return true;
}

}  // namespace

bool narrow_counts(Arguments& arguments, std::string_view kinds) {
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] == 'n' && !std::in_range<int>(static_cast<int64_t>(arguments[i]))) return false;
    if (std::string_view("psrl").find(kinds[i]) == std::string_view::npos) continue;
    if (!abi_is_known || !narrow_array(arguments[i], array_length(arguments, kinds, kinds[i]))) {
      return false;
    }
  }
  return true;
}

void learn_implementation() {
  // A program may hold its own copy of Open MPI's object, which is then the one that counts.
  void* world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
  if (world == nullptr) world = find_wrapped("ompi_mpi_comm_world");
  if (world != nullptr) {
    abi = kOpenMpiAbi;
    abi.world = reinterpret_cast<Word>(world);
  } else if (find_wrapped("MPIR_Dup_fn") != nullptr) {
    abi = kMpichAbi;
  } else {
    return note(
        "this MPI is neither Open MPI nor compatible with MPICH, so bytes are not recorded");
  }
  abi_is_known = true;
  for (const auto& [name, function] :
       {std::pair("mpi_rank", &comm_rank), {"mpi_size", &comm_size}}) {
    FixedText<24> number;
    number.add(ask(*function, abi.world));
    define(model::Attribute{.name = intern(name), .value = intern(number.view())});
  }
}

void supply_status(Arguments& arguments, Status& status) {
  if (abi_is_known && arguments[kReceiveStatus] == abi.ignored_status) {
    arguments[kReceiveStatus] = reinterpret_cast<Word>(status.data());
  }
}

Message describe(Shape shape, const Arguments& arguments, Language language) {
  if (!abi_is_known) return {};
  const Call call(arguments, language);
  switch (shape) {
    case Shape::kSend:
      return call.sent();
    case Shape::kReceive:
      return call.received();
    case Shape::kMatchedReceive:
      return {call.block(1)};
    case Shape::kBroadcast:
      return call.rooted(3, 1);
    case Shape::kReduce:
      return call.rooted(5, 2);
    case Shape::kAllReduce:
    case Shape::kFileAccess:
      return {call.block(2)};
    case Shape::kFileAccessAt:
      return {call.block(3)};
    default:
      return language != Language::kFortran ? describe_exchange(shape, call) : Message{};
  }
}

}  // namespace waveprof::agent::mpi
