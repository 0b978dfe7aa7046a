export interface SecretMatch {
  /** Offsets into the scanned text. */
  readonly start: number;
  readonly end: number;
  /** What it looks like, such as "GitHub token". Never the secret itself. */
  readonly kind: string;
}

/** Finds keys and tokens by the shapes that their makers give them. */
export interface SecretScanner {
  /** Nothing in `text` can switch the scan off. */
  scan(path: string, text: string): Promise<readonly SecretMatch[]>;
}
