#pragma once

#include <map>

namespace waveprof::trace {

// A map for keys that mostly repeat, such as the thread of one row after another.
template <class Key, class Value>
class LastUsedMap {
 public:
  // A new one is made empty.
  Value& operator[](const Key& key) {
    if (last_ == nullptr || key != last_key_) [[unlikely]] {
      last_ = &values_[key];
      last_key_ = key;
    }
    return *last_;
  }

  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }
  bool empty() const { return values_.empty(); }

 private:
  std::map<Key, Value> values_;
  Key last_key_{};
  Value* last_ = nullptr;
};

}  // namespace waveprof::trace
