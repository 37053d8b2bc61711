// Masks secrets on a command line before it is stored or shown. It is all inline and never
// allocates, so that the agent can use it.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof {
namespace secrets {

inline constexpr std::string_view kMask = "***";

inline bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

inline bool is_alphanumeric(char c) {
  return is_upper(c) || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

inline bool is_in_name(char c) {
  return is_alphanumeric(c) || c == '_' || c == '-' || c == '.';
}

// `ending` is in lower case.
inline bool ends_with(std::string_view name, std::string_view ending) {
  const auto lower = [](char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; };
  return name.size() >= ending.size() &&
         std::ranges::equal(name.substr(name.size() - ending.size()), ending, {}, lower);
}

// By its end, so that --max-tokens, --tokenizer and --key-file are left alone.
inline bool names_a_secret(std::string_view name) {
  constexpr std::string_view kEndings[] = {
      "key",        "token", "secret",      "secrets",   "password", "passwd", "passphrase",
      "-pass",      "_pass", "-pwd",        "_pwd",      "-auth",    "_auth",  "cookie",
      "credential", "_sig",  "credentials", "signature", "key_id",   "key-id", "authorization"};
  return name == "sig" || name == "pass" || name == "pwd" ||
         std::ranges::any_of(kEndings, [name](auto ending) { return ends_with(name, ending); });
}

inline bool is_known_token(std::string_view word) {
  constexpr std::string_view kPrefixes[] = {
      "hf_",    "sk-",   "sk_live_", "rk_live_", "ghp_", "gho_",      "ghu_",       "ghs_",  "ghr_",
      "glpat-", "xoxb-", "xoxp-",    "xapp-",    "AKIA", "ASIA",      "AIza",       "ya29.", "eyJ",
      "pypi-",  "npm_",  "nvapi-",   "dapi",     "gsk_", "wandb_v1_", "github_pat_"};
  // Names such as hf_transfer_benchmark have no long run of mixed characters.
  constexpr size_t kShortestRun = 16;
  if (std::ranges::none_of(kPrefixes, [word](auto prefix) { return word.starts_with(prefix); })) {
    return false;
  }
  size_t run = 0;
  for (const char c : word) {
    run = is_alphanumeric(c) ? run + 1 : 0;
    if (run == kShortestRun) return true;
  }
  return word.size() >= kShortestRun + 4 && std::ranges::any_of(word.substr(4), is_upper);
}

// Reads a command line whose words end with zero bytes or, if it has none, with blanks.
template <class Write>
class Masker {
 public:
  Masker(std::string_view line, const Write& write) : rest_(line), write_(write) {}

  void run() {
    while (!rest_.empty()) {
      const size_t length = std::ranges::find_if_not(rest_, is_in_name) - rest_.begin();
      if (rest_.starts_with("://")) {
        read_authority();
      } else if (length == 0) {
        keep(1);
      } else {
        read_name(length);
      }
    }
  }

 private:
  void keep(size_t count) {
    if (count == 0) return;
    write_(rest_.substr(0, count));
    starts_word_ = rest_[count - 1] == '\0';
    rest_.remove_prefix(count);
  }

  void mask(size_t count) {
    if (count == 0) return;
    write_(kMask);
    starts_word_ = false;
    rest_.remove_prefix(count);
  }

  size_t length_before(std::string_view ends) const {
    return std::min({rest_.find_first_of(ends), rest_.find('\0'), rest_.size()});
  }

  // A word of its own may hold anything. Inside one, as in a script, it ends as a shell's would.
  void mask_value(bool fills_word) {
    if (fills_word) return mask(length_before(""));
    if (!rest_.starts_with('"') && !rest_.starts_with('\''))
      return mask(length_before(" \t\n\"'`"));
    const char quote = rest_[0];
    keep(1);
    mask(length_before({&quote, 1}));
  }

  void read_authority() {
    keep(3);
    const size_t at = rest_.substr(0, length_before("/ \t\n\"'")).rfind('@');
    if (at != std::string_view::npos) mask(at);
  }

  // As in curl's `-u name:password`.
  void read_user() {
    keep(1);
    const size_t colon = rest_.substr(0, length_before(" ")).find(':');
    if (colon == std::string_view::npos || rest_.substr(colon).starts_with("://")) return;
    keep(colon + 1);
    mask_value(false);
  }

  void read_name(size_t length) {
    const std::string_view name = rest_.substr(0, length);
    const bool began_word = starts_word_ && rest_.find('\0') != std::string_view::npos;
    if (is_known_token(name)) return mask(length);
    keep(length);
    if (rest_.empty()) return;
    const char next = rest_[0];
    const bool is_parted = next == ' ' || next == '\0';
    if ((name == "-u" || name == "--user") && is_parted) return read_user();
    if (name == "Bearer" && is_parted) {
      keep(1);
      return mask_value(false);
    }
    if (!names_a_secret(name)) return;
    if (next == '=' || (is_parted && name.starts_with('-') && !rest_.substr(1).starts_with("--"))) {
      keep(1);
      mask_value(next == '\0' || (next == '=' && began_word));
    } else if (rest_.starts_with(':') || rest_.starts_with("\":") || rest_.starts_with("':")) {
      read_field();
    }
  }

  // Of an HTTP header, or of JSON.
  void read_field() {
    keep(rest_.find(':') + 1);
    for (const std::string_view skipped : {" ", "Bearer ", "Basic ", "Token ", "token "}) {
      if (rest_.starts_with(skipped)) keep(skipped.size());
    }
    mask_value(false);
  }

  std::string_view rest_;
  const Write& write_;
  bool starts_word_ = true;
};

}  // namespace secrets

// Gives `write` the pieces of `line`, with *** for the values of options and variables that are
// named like secrets, for credentials in URLs, and for tokens of well-known shapes.
template <class Write>
void mask_secrets(std::string_view line, const Write& write) {
  secrets::Masker<Write>(line, write).run();
}

inline std::string without_secrets(std::string_view line) {
  std::string masked;
  mask_secrets(line, [&masked](std::string_view piece) { masked += piece; });
  return masked;
}

inline std::vector<std::string> without_secrets(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += word + '\0';
  std::vector<std::string> masked(1);
  for (const char c : without_secrets(line)) {
    c == '\0' ? static_cast<void>(masked.emplace_back()) : masked.back().push_back(c);
  }
  masked.pop_back();
  return masked;
}

}  // namespace waveprof
