import { refusal } from "../errors.js";

/** The time by which some work must end. A timeout of 0 is none. */
export class Deadline {
  private readonly at: number;

  constructor(timeoutMs = 0) {
    this.at = performance.now() + (timeoutMs || Infinity);
  }

  get hasPassed(): boolean {
    return performance.now() >= this.at;
  }

  /** As a server's setting: 0 is no limit, and any other leaves the time to roll back. */
  get leftMs(): number {
    return this.at === Infinity ? 0 : Math.max(Math.ceil(this.at - performance.now()), 250);
  }

  /** A wait for a lock gives up a little earlier, so that the error can name the cause. */
  get lockWaitMs(): number {
    return Math.ceil(this.leftMs * 0.9);
  }

  check(): void {
    if (this.hasPassed) throw refusal("timed_out");
  }
}
