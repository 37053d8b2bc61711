#include "trace/sql/query.h"

#include "analysis/findings/diagnosis.h"
#include "base/error.h"
#include "command/command.h"
#include "command/input_flags.h"
#include "command/loss_warnings.h"
#include "formats/io/input_file.h"

namespace waveprof::cli {
namespace {

class Query : public Command {
 public:
  void declare(Options& options) override {
    declare_inputs(options, paths_);
    options.value("-q,--query", sql_, "The statement, such as 'SELECT * FROM top_kernels'")
        .label("SQL");
    options.value("--script", script_, "Statements to run first, or instead").label("FILE");
    tables_.declare_with_format(options, amd_name);
    for (const char* name :
         {"--email-to", "--email-from", "--email-subject", "--smtp-server", "--smtp-port",
          "--smtp-user", "--smtp-password", "--zip-attachments", "--inline-preview"}) {
      options.refused(name, "waveprof sends no mail; pipe the output to your mail command")
          .hidden();
    }
    options.refused("--template-path", "there are no dashboards; see 'waveprof report'").hidden();
    declare_selection(options, selection_);
  }

  int run() override {
    if (sql_.empty() && script_.empty()) fail_usage("give the statement with --query");
    const std::string script = script_.empty() ? "" : formats::read_input(script_);
    trace::Recording inputs = open_inputs(paths_, selection_);
    analysis::Diagnosis diagnosis;
    trace::Query query(inputs, script.empty() ? sql_ : script + "\n;" + sql_,
                       [&](trace::Store& store) {
                         diagnosis = analysis::diagnose(store);
                         return diagnosis.tables();
                       });
    for (const std::string& sql : {script, sql_}) {
      if (!query.start(sql) && !sql.empty()) warn("SQL: there is nothing but comments");
    }
    const auto next_row = [&](model::ResultRow& row) { return query.next_row(row); };
    if (const std::vector<std::string> columns = query.columns(); !columns.empty()) {
      if (amd_name.empty() && tables_.is_given() && tables_.format == "console")
        tables_.format = "csv";
      tables_.write(tables_.name.empty() ? "query_output" : tables_.name, columns, next_row);
    } else {
      for (model::ResultRow row; next_row(row);) continue;
    }
    warn_of_losses(query.catalog());
    return 0;
  }

 private:
  std::vector<std::string> paths_;
  std::string sql_;
  std::string script_;
  TableFlags tables_;
  trace::Selection selection_;
};

const Registration<Query> kRegistration({"query",
                                         "Run SQL over rocpd's views of any recording",
                                         {"rocpd query"}});

}  // namespace
}  // namespace waveprof::cli
