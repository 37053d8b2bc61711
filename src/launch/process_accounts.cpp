#include "launch/process_accounts.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/secrets.h"
#include "base/text.h"
#include "capture/clock.h"
#include "capture/part_name.h"
#include "capture/raw/part.h"
#include "launch/grace.h"
#include "launch/loading.h"
#include "launch/target.h"
#include "model/memory_names.h"
#include "model/shared_names.h"

namespace waveprof::launch {
namespace {

using capture::Notice;
using capture::PartHeader;

constexpr model::Time kNever = ~model::Time{0};

struct Part {
  std::string stem;
  PartHeader header;
};

// All that is known under one process id.
struct Account : SeenProcess {
  std::vector<SeenProgram> announced;  // by agents, as they called exec
  std::vector<Part> parts;             // oldest first
  std::set<uint32_t> signal_senders;
  int signal = 0;
  int exit_status = 0;

  bool may_have_more_to_record() const {
    if (end != 0) return false;
    if (parts.empty()) return start != 0 || !announced.empty();
    return (parts.back().header.flags & PartHeader::kClosed) == 0;
  }

  // A worker that its parent ends, or a writer whose reader has had enough, ends as planned.
  bool was_killed() const {
    return signal != 0 && signal != SIGPIPE && !signal_senders.contains(parent_pid);
  }
};

class Accounts {
 public:
  Accounts(HostRun& run, Observation& observation)
      : run_(run), observation_(observation), catalog_(observation.catalog()) {
    for (const SeenProcess& process : run.history) add_seen(process);
    hear_agents();
  }

  void add_started(const StartedProcess& started) {
    Account& account = of(started.pid);
    const std::string command = join(without_secrets(run_.plan.command), " ");
    account.parent_pid = getpid();
    account.start = started.start;
    account.end = account.end != 0 ? account.end : started.end;
    account.signal = started.outcome ? started.outcome->signal : 0;
    account.exit_status = started.outcome ? started.outcome->status : 0;
    account.signal_senders.clear();
    account.found_command = command;
    account.announced.insert(account.announced.begin(), {started.start, command, command});
    started_pid_ = started.pid;
    watched_until_ = started.end;
    if (account.signal != 0) catalog_.mark_incomplete();
    if (started.outcome) wait_for_those_left();
  }

  void close() {
    catalog_.count_loss("agent_notices_dropped", run_.reports.missed());
    end_those_told_to();
    keep_innermost_ranks();
    for (auto& [pid, account] : accounts_) add_announced_programs(account);
    for (auto& [pid, account] : accounts_) {
      // A signal alone is no sign that the process is one of ours.
      if (account.start == 0 && account.end == 0 && account.parts.empty() &&
          account.programs.empty())
        continue;
      mark_last_part(account);
      name_unrecorded_programs(account);
      add_row(account);
    }
  }

 private:
  Account& of(uint32_t pid) {
    Account& account = accounts_[pid];
    account.pid = pid;
    return account;
  }

  void hear_agents() {
    run_.reports.refresh();
    for (const Notice& notice : run_.reports.take_process_notices()) add_notice(notice);
    for (auto& [pid, account] : accounts_) account.parts.clear();
    for (const std::string& head : run_.folder.raw_parts()) add_part(capture::stem_of(head));
  }

  void add_seen(const SeenProcess& process) {
    Account& account = of(process.pid);
    if (account.start == 0) {
      static_cast<SeenProcess&>(account) = process;
      return;
    }
    account.end = process.end;
    std::ranges::copy(process.programs, std::back_inserter(account.programs));
  }

  void add_notice(const Notice& notice) {
    Account& account = of(notice.id);
    if (notice.kind == Notice::Kind::kRunsProgram) {
      account.announced.push_back({notice.time, notice.text});
    } else if (notice.kind == Notice::Kind::kExecFailed && !account.announced.empty()) {
      account.announced.pop_back();
    } else if (notice.kind == Notice::Kind::kForkedConfined) {
      catalog_.count_loss("unrecorded_processes");
      catalog_.add_note(
          "the ranges and GPU work, if any, of a sandboxed program's forks are missing");
    } else if (notice.kind == Notice::Kind::kSignalSent) {
      account.signal_senders.insert(notice.value);
    } else if (notice.kind == Notice::Kind::kReaped) {
      const auto status = static_cast<int>(notice.value & UINT32_MAX);
      account.signal = WTERMSIG(status);
      account.exit_status = WEXITSTATUS(status);
      if (account.parent_pid == 0) account.parent_pid = notice.value >> 32;
      if (account.end == 0) account.end = notice.time;
    }
  }

  void add_part(const std::string& stem) {
    const std::optional<capture::PartName> name = capture::parse_part_name(stem);
    if (!name || name->pid == 0 || name->host != host_name()) return;
    Account& account = of(name->pid);
    account.parts.push_back({stem, capture::read_part_header(stem)});
    if (account.parent_pid == 0) account.parent_pid = account.parts[0].header.parent_pid;
  }

  void wait_for_those_left() {
    std::vector<uint32_t> left;
    for (const auto& [pid, account] : accounts_) {
      if (account.may_have_more_to_record() && is_running(pid)) left.push_back(pid);
    }
    if (left.empty()) return;
    give_grace(left);
    hear_agents();
  }

  // A parent that signals its workers and exits may be gone before they are.
  void end_those_told_to() {
    for (auto& [pid, account] : accounts_) {
      if (account.end != 0 || account.parts.empty() || account.signal_senders.empty()) continue;
      if (!is_running(pid)) account.end = watched_until_;
    }
  }

  // Under `srun torchrun`, torchrun has Slurm's rank, but only its workers are the job's ranks.
  void keep_innermost_ranks() {
    std::vector<Part*> ranked;
    auto innermost = static_cast<uint32_t>(place_.rank >= 0 ? place_.source : INT32_MAX);
    for (auto& [pid, account] : accounts_) {
      for (Part& part : account.parts) {
        if (part.header.rank < 0) continue;
        ranked.push_back(&part);
        innermost = std::min(innermost, part.header.rank_source());
      }
    }
    for (Part* part : ranked) {
      if (part->header.rank_source() == innermost) continue;
      capture::remove_rank_of_part(part->stem);
      part->header.rank = -1;
    }
    if (std::cmp_not_equal(place_.source, innermost)) place_ = {};
  }

  // The kernel reports no exec of a setuid program, and none at all without perf events.
  static void add_announced_programs(Account& account) {
    const std::vector<SeenProgram> reported = account.programs;
    const std::vector<SeenProgram>& announced = account.announced;
    for (size_t index = 0; index < announced.size(); ++index) {
      const auto next =
          std::ranges::lower_bound(reported, announced[index].start, {}, &SeenProgram::start);
      if (next == reported.end() || next->start >= end_of(announced, index)) {
        account.programs.push_back(announced[index]);
      }
    }
    std::ranges::stable_sort(account.programs, {}, &SeenProgram::start);
  }

  static model::Time end_of(const std::vector<SeenProgram>& programs, size_t index) {
    return index + 1 < programs.size() ? programs[index + 1].start : kNever;
  }

  static const Part* part_of(const Account& account, size_t program) {
    for (const Part& part : account.parts) {
      const model::Time opened = part.header.opened.nanoseconds;
      if (opened >= account.programs[program].start && opened < end_of(account.programs, program)) {
        return &part;
      }
    }
    return nullptr;
  }

  // Records are in the files as soon as they are made, so a part is whole however its process ends.
  static void mark_last_part(const Account& account) {
    if (account.parts.empty()) return;
    const auto& [stem, header] = account.parts.back();
    if ((header.flags & (PartHeader::kClosed | PartHeader::kCalledExec)) != 0) return;
    if (account.end == 0 && is_running(account.pid)) return;
    capture::mark_part_ended(stem, account.end, account.was_killed());
  }

  void name_unrecorded_programs(const Account& account) {
    for (size_t index = 0; index < account.programs.size(); ++index) {
      const SeenProgram& program = account.programs[index];
      // A monitor removes the parts of processes that have ended.
      if (run_.is_attached || run_.plan.monitoring || part_of(account, index) != nullptr) continue;
      // It may have been ended, or still be starting, before its agent could make a part.
      constexpr uint64_t kStartUpNs = 100'000'000;
      const model::Time until = account.end != 0 ? account.end : capture::nanoseconds();
      const bool was_cut_short = account.signal != 0 || account.end == 0;
      const bool is_last = index + 1 == account.programs.size();
      if (was_cut_short && is_last && until < program.start + kStartUpNs) continue;
      const std::string name = file_name(program.name.substr(0, program.name.find(' ')));
      const int status = is_last ? account.exit_status : 0;
      // Only of this program is the file known, and that it was given the agent.
      const bool is_ours = account.pid == started_pid_ && index == 0;
      const Loading loading =
          judge_loading(status, is_ours ? find_program(run_.plan.command[0]) : "");
      if (loading == Loading::kFailed) {
        catalog_.add_note(fmt::format(
            "`{}` ended with status {} before it could be recorded, as a program does whose shared "
            "libraries cannot be loaded. `ldd -r` shows what it lacks",
            name, status));
        continue;
      }
      catalog_.count_loss("unrecorded_processes");
      if (program.needs_an_agent || !run_.has_sampled) catalog_.mark_incomplete();
      catalog_.add_note(fmt::format(
          "`{}` ran without the agent, so {}. That happens to a program that is static, setuid or "
          "not built on glibc, and to one that is given another environment{}",
          name,
          run_.has_sampled ? "its ranges and GPU work, if any, are missing" : "it is not recorded",
          loading == Loading::kMayHaveFailed
              ? ". Or it did not start, because a shared library is too old"
              : ""));
    }
  }

  // What a process ran at `time`: a forked child runs what its parent did.
  model::Process identity_of(const Account& account, model::Time time, int depth = 0) {
    const auto later = std::ranges::upper_bound(account.programs, time, {}, &SeenProgram::start);
    const size_t count = later - account.programs.begin();
    const Part* part = count > 0 ? part_of(account, count - 1) : nullptr;
    if (count == 0 && account.programs.empty() && !account.parts.empty()) part = &account.parts[0];
    if (part != nullptr) return identity_in(*part);
    model::Process identity{};
    const auto parent = accounts_.find(account.parent_pid);
    if (parent != accounts_.end() && depth < kMaxGenerations) {
      identity = identity_of(parent->second, account.start != 0 ? account.start : time, depth + 1);
    } else if (place_.rank >= 0) {
      identity.rank = place_.rank;
      identity.flags = model::Process::kRanked;
    }
    std::string command = count > 0 ? later[-1].command : "";
    if (command.empty() && (count == 0 || (count == 1 && account.pid == started_pid_)))
      command = account.found_command;
    if (command.empty() && count > 0) command = later[-1].name;
    if (!command.empty()) identity.command = catalog_.intern(command);
    return identity;
  }

  model::Process identity_in(const Part& part) {
    const auto [known, is_new] = commands_.try_emplace(part.stem);
    if (is_new) known->second = catalog_.intern(capture::read_part_command(part.stem));
    const bool is_ranked = part.header.rank >= 0;
    return {.rank = is_ranked ? static_cast<uint32_t>(part.header.rank) : 0,
            .command = known->second,
            .flags = is_ranked ? model::Process::kRanked : 0};
  }

  void add_row(const Account& account) {
    model::Process row = catalog_[observation_.process(account.pid)];
    row.parent_pid = account.parent_pid;
    // Where its parts tell a process's life, a reader of only those must find the same.
    const size_t programs = account.programs.size();
    const bool ends_without_part = programs > 0 && part_of(account, programs - 1) == nullptr;
    if (ends_without_part || account.pid == started_pid_) row.end = account.end;
    if (account.parts.empty()) {
      row.start = account.start == 0 && programs > 0 ? account.programs[0].start : account.start;
      row.end = account.end != 0 ? account.end : std::max(row.start, watched_until_);
      const model::Process identity = identity_of(account, kNever);
      row.command = identity.command;
      row.rank = identity.rank;
      row.flags = identity.flags;
      row.realtime_offset = run_.folder.launch_file().realtime_offset;
    }
    const bool has_own_note = !account.parts.empty() && account.was_killed();
    if (account.was_killed()) row.flags |= model::Process::kUnclosed;
    if (!has_own_note && (account.was_killed() || account.signal == SIGPIPE)) {
      const std::string_view command = catalog_[identity_of(account, kNever).command];
      catalog_.add_note(fmt::format("`{}` was ended by a signal", command.substr(0, 80)));
    }
    catalog_.add(row);
  }

  static constexpr int kMaxGenerations = 64;  // ids that were used again can form a cycle

  HostRun& run_;
  Observation& observation_;
  model::Catalog& catalog_;
  std::map<uint32_t, Account> accounts_;
  std::map<std::string, model::StringId> commands_;
  uint32_t started_pid_ = 0;
  model::Time watched_until_ = capture::nanoseconds();
  JobPlace place_ = job_place();
};

}  // namespace

void account_for_processes(HostRun& run, const std::optional<StartedProcess>& started,
                           Observation& observation) {
  model::Catalog& catalog = observation.catalog();
  try {
    Accounts accounts(run, observation);
    if (started) accounts.add_started(*started);
    accounts.close();
  } catch (const Error& error) {
    catalog.add_note(error.what());
    catalog.mark_incomplete();
  }
  if (!started) return;
  catalog.add(
      model::Attribute{.process = observation.process(started->pid),
                       .name = catalog.intern(model::kShellCommand),
                       .value = catalog.intern(shell_words(without_secrets(run.plan.command)))});
  if (!started->outcome) return;
  catalog.add(model::Attribute{.process = observation.process(started->pid),
                               .name = catalog.intern(model::kPeakResidentBytes),
                               .value = catalog.intern(std::to_string(started->peak_bytes))});
  const Outcome& outcome = *started->outcome;
  const bool was_killed = outcome.signal != 0;
  catalog.add(model::Attribute{
      .process = observation.process(started->pid),
      .name = catalog.intern(was_killed ? "signal" : "exit_status"),
      .value = catalog.intern(std::to_string(was_killed ? outcome.signal : outcome.status))});
}

}  // namespace waveprof::launch
