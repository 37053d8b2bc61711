#include "analysis/findings/chores.h"

#include <algorithm>
#include <iterator>

#include "analysis/user_code.h"
#include "base/text.h"

namespace waveprof::analysis {
namespace {

constexpr Chore kCompilingForJax{
    "traces and compiles for JAX",
    "Run with JAX_EXPLAIN_CACHE_MISSES=1 to see why. Make each jitted function once, outside the "
    "loop, pad its inputs to a few shapes, and pass what changes as arrays.",
    true};
constexpr Chore kCompilingForPyTorch{
    "compiles with torch.compile",
    "Run with TORCH_LOGS=recompiles to see why. Compile once, outside the loop, and pass "
    "dynamic=True for sizes that vary.",
    true};
constexpr Chore kSaving{
    "saves or loads a checkpoint",
    "Do that less often. To save, copy the state to the host and write it on another thread.",
    true};
constexpr Chore kTokenizing{
    "tokenizes text",
    "Tokenize the data once beforehand or in the loader's workers, a batch at a time. Turn tokens "
    "back into text on another thread.",
    true};
constexpr Chore kLogging{"logs or shows progress",
                         "Do that only every so many steps, or on another thread.", true};
constexpr Chore kPreparingInputs{
    "prepares inputs",
    "Do that once beforehand, on the GPU, or in other processes a step ahead, as a loader's "
    "workers do."};
constexpr Chore kRunningLayers{
    "steps through the model's layers in Python",
    "Compile the model with torch.compile(mode=\"reduce-overhead\"), or replay the step as a "
    "graph. A larger batch hides it too."};
constexpr Chore kOptimizing{
    "runs the optimizer's loops over the parameters",
    "Pass fused=True to the optimizer (Adam, AdamW and SGD take that). If it is fused already, "
    "pass capturable=True as well, and replay its step as a graph."};
constexpr Chore kGenerating{
    "runs the loop of `generate` between tokens",
    "Pass cache_implementation=\"static\", or write the loop yourself and replay one token's work "
    "as a graph. A larger batch hides it too."};
constexpr Chore kDispatchingForJax{
    "dispatches JAX's operations",
    "Put the whole step under one jax.jit, with its indexing and its random keys, and run several "
    "steps in one call with lax.scan."};

struct Sign {
  std::string_view path;  // a part of a source file's
  const Chore* chore;
};

// One chore may call another, as an optimizer does that runs the model in a closure. So the first
// of these that is anywhere on the stack decides.
constexpr Sign kSigns[] = {{"/jax/_src/compiler.py", &kCompilingForJax},
                           {"/jax/_src/interpreters/mlir.py", &kCompilingForJax},
                           {"/jax/_src/interpreters/partial_eval.py", &kCompilingForJax},
                           {"/torch/_dynamo/convert_frame.py", &kCompilingForPyTorch},
                           {"/torch/serialization.py", &kSaving},
                           {"/torch/distributed/checkpoint/", &kSaving},
                           {"/safetensors/", &kSaving},
                           {"/orbax/", &kSaving},
                           {"/transformers/tokenization_", &kTokenizing},
                           {"/tokenizers/", &kTokenizing},
                           {"/tiktoken/", &kTokenizing},
                           {"/sentencepiece/", &kTokenizing},
                           {"/logging/__init__.py", &kLogging},
                           {"/callbacks/progress/", &kLogging},
                           {"/logger_connector/", &kLogging},
                           {"/tensorboard/", &kLogging},
                           {"/wandb/", &kLogging},
                           {"/mlflow/", &kLogging},
                           {"/PIL/", &kPreparingInputs},
                           {"/torchvision/transforms/", &kPreparingInputs},
                           {"/torchvision/io/", &kPreparingInputs},
                           {"/albumentations/", &kPreparingInputs},
                           {"/datasets/", &kPreparingInputs},
                           {"/transformers/image_processing_", &kPreparingInputs},
                           {"/transformers/feature_extraction_", &kPreparingInputs},
                           {"/transformers/data/", &kPreparingInputs},
                           {"/torch/nn/modules/module.py", &kRunningLayers},
                           {"/torch/autograd/", &kRunningLayers},
                           {"/torch/optim/", &kOptimizing},
                           {"/transformers/generation/", &kGenerating},
                           {"/jax/_src/", &kDispatchingForJax}};

}  // namespace

const Chore* chore_of(const model::Catalog& catalog, model::StackId stack) {
  const Sign* first = std::end(kSigns);
  for (; model::is_set(stack); stack = catalog[stack].parent) {
    const model::Frame& frame = catalog[catalog[stack].frame];
    if (!is_managed(frame)) continue;
    if (!is_system_code(catalog, frame)) break;
    const std::string_view file = catalog[frame.file];
    first = std::find_if(std::begin(kSigns), first,
                         [file](const Sign& sign) { return contains(file, sign.path); });
  }
  return first == std::end(kSigns) ? nullptr : first->chore;
}

}  // namespace waveprof::analysis
