interface SlotRequest {
  /** Lower goes first. */
  readonly order: number;
  /** Names a prefix that costs extra to cache. Until one run has cached it, the others with it wait. */
  readonly prefix?: string;
}

interface Slot {
  /** Whether it is the run that caches its prefix for the others. */
  readonly leads: boolean;
  prefixCached(): void;
  release(): void;
}

/**
 * Lets a limited number of runs be in flight. A run that waits for a prefix takes up no slot,
 * but none of a later order passes it: that one would be first to the money.
 */
export class Slots {
  private readonly queue: (SlotRequest & { readonly grant: (slot: Slot) => void })[] = [];
  private readonly prefixes = new Map<string | undefined, 'caching' | 'cached'>();

  constructor(private free: number) {}

  take(request: SlotRequest): Promise<Slot> {
    return new Promise((grant) => {
      const place = this.queue.findLastIndex(({ order }) => order <= request.order) + 1;
      this.queue.splice(place, 0, { ...request, grant });
      // Runs that are asked for together are all queued before the first is chosen.
      queueMicrotask(() => this.fill());
    });
  }

  private fill(): void {
    while (this.free > 0) {
      const index = this.queue.findIndex(
        ({ order, prefix }) => order === this.queue[0]?.order && this.prefixes.get(prefix) !== 'caching',
      );
      const [next] = index < 0 ? [] : this.queue.splice(index, 1);
      if (!next) return;
      next.grant(this.occupy(next.prefix));
    }
  }

  private occupy(prefix: string | undefined): Slot {
    const leads = prefix !== undefined && !this.prefixes.has(prefix);
    if (leads) this.prefixes.set(prefix, 'caching');
    this.free--;
    return {
      leads,
      prefixCached: () => {
        if (!leads) return;
        this.prefixes.set(prefix, 'cached');
        this.fill();
      },
      release: () => {
        // A leader that failed before its first token hands over to the next run.
        if (leads && this.prefixes.get(prefix) === 'caching') this.prefixes.delete(prefix);
        this.free++;
        this.fill();
      },
    };
  }
}
