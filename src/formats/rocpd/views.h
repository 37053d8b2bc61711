#pragma once

#include <string>
#include <vector>

namespace waveprof::formats {

// A view such as `kernels`: the rows of one table, called t, each with the rows that it refers to.
struct DataView {
  // The row of `table` whose id is in `column` of the row called `from`, within the same process.
  // It is an outer join, so that a row with an unknown thread, queue or agent still shows.
  struct Reference {
    std::string_view table;
    std::string_view alias;
    std::string_view from;
    std::string_view column;
  };

  std::string_view name;
  std::string columns;
  std::string table;  // or a subquery
  std::vector<Reference> references;
  std::string rest;  // of the statement

  std::string select() const;
};

std::vector<DataView> data_views();

}  // namespace waveprof::formats
