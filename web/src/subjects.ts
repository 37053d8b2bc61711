// A subject is the name by which the parts of the page lead to one another. Where several things
// share a name, what tells them apart follows it after tabs: see src/analysis/digest/subjects.h.

export function nameOf(subject: string): string {
  return subject.split("\t", 1)[0];
}

// A bare name stands for all that have it: an operator with any shapes, a function in any file.
export function covers(subject: string, other: string): boolean {
  return other === subject || (other[subject.length] === "\t" && other.startsWith(subject));
}
