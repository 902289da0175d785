/** From the text of a process's /proc status. Unlike ru_maxrss, it does not start at the parent's peak. */
export function peakRssMbIn(status: string) {
  return Number(/VmHWM:\s*(\d+)/.exec(status)[1]) / 1024;
}
