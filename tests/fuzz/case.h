// One input of the fuzzer: a command line and the files that it reads. Only the files' contents are
// ever mutated, so a case writes nowhere but where its seed did.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace waveprof::fuzz {

struct File {
  std::string name;
  std::string content;
};

struct Case {
  std::string command;
  std::vector<File> files;
};

// As seeds.py writes it: the command on a line, then "NAME SIZE\n" and the bytes of each file.
// Anything else gives a case without files.
Case parse_case(std::string_view bytes);
std::string to_bytes(const Case& input);

void mutate(Case& input, unsigned seed);

// Runs a parser that no command reaches quickly and safely. False if there is none of that name.
bool run_parser(std::string_view name, const std::string& path);

}  // namespace waveprof::fuzz
