// Which subjects lead to more than rows of tables. It answers for all rows at once, where a Focus
// for each would go through every kind of event and every frame again.
import type { Content } from "./focus";
import { nameOf } from "./subjects";

export class LeadingSubjects {
  private known = new Set<string>();
  // These stand for a function of that name in any file.
  private names = new Set<string>();

  constructor({ report, events, flames, standIns }: Content) {
    for (const { category, name, origin } of events?.kinds ?? []) {
      (category === "call" ? this.names : this.known).add(name);
      for (const fact of origin) this.add(fact.subject);
    }
    for (const { subjects } of events?.groups ?? []) subjects.forEach((each) => this.add(each));
    for (const { subject, lines } of flames[0]?.nodes ?? []) {
      this.add(subject);
      for (const [line] of lines) this.add(line);
    }
    const counted = report.workloads.flatMap(({ kernels }) => kernels);
    for (const { subject } of [...counted, ...report.listings, ...report.places_of_findings]) {
      this.add(subject);
    }
    for (const subject of standIns.keys()) this.add(subject);
  }

  has(subject: string): boolean {
    return subject !== "" && (this.known.has(subject) || this.names.has(nameOf(subject)));
  }

  private add(subject: string): void {
    this.known.add(subject).add(nameOf(subject));
  }
}
