#include "launch/stacks/thread_look.h"

namespace waveprof::launch {

void write_look(capture::SampleWriter& writer, const ThreadLook& look,
                model::Standstill::Cause cause) {
  model::Standstill row = look.row;
  row.cause = cause;
  row.subject = writer.intern(look.subject);
  row.thread_name = writer.intern(look.python_name);
  writer.add({look.task.pid, look.task.tid, writer.intern(look.name)},
             {look.holder.pid, look.holder.tid}, row, look.frames);
}

}  // namespace waveprof::launch
