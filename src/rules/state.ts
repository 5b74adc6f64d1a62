export interface Finding {
  /** `owns`, `names`, `quotes`, or a script's file name. */
  gate: string;
  path?: string;
  line?: number;
  /** What is wrong and what was expected. */
  message: string;
  /** What was objected to, wherever it stands. Once an owner accepts a finding, this is not raised again. */
  subject: string;
}
