version: 1
description: Share the retry loop between the two rate lookups
before:
  src/rates.ts: |
    import { setTimeout as sleep } from 'node:timers/promises';

    const API = 'https://rates.example.com/v1';

    async function getJson(path: string): Promise<unknown> {
      const response = await fetch(API + path, { signal: AbortSignal.timeout(5000) });
      if (!response.ok) throw new Error(`GET ${path} gave ${response.status}`);
      return response.json();
    }

    export async function latestRates(): Promise<unknown> {
      for (let attempt = 1; ; attempt++) {
        try {
          return await getJson('/latest');
        } catch (error) {
          if (attempt === 3) throw error;
          await sleep(200 * attempt);
        }
      }
    }

    export async function ratesOn(day: Date): Promise<unknown> {
      const path = `/history/${day.toISOString().slice(0, 10)}`;
      for (let attempt = 1; ; attempt++) {
        try {
          return await getJson(path);
        } catch (error) {
          if (attempt === 3) throw error;
          await sleep(200 * attempt);
        }
      }
    }
after:
  src/rates.ts: |
    import { setTimeout as sleep } from 'node:timers/promises';

    const API = 'https://rates.example.com/v1';
    const ATTEMPTS = 3;

    async function getJson(path: string): Promise<unknown> {
      const response = await fetch(API + path, { signal: AbortSignal.timeout(5000) });
      if (!response.ok) throw new Error(`GET ${path} gave ${response.status}`);
      return response.json();
    }

    async function withRetries<T>(action: () => Promise<T>): Promise<T> {
      for (let attempt = 1; ; attempt++) {
        try {
          return await action();
        } catch (error) {
          if (attempt === ATTEMPTS) throw error;
          await sleep(200 * attempt);
        }
      }
    }

    export async function latestRates(): Promise<unknown> {
      return withRetries(() => getJson('/latest'));
    }

    export async function ratesOn(day: Date): Promise<unknown> {
      const path = `/history/${day.toISOString().slice(0, 10)}`;
      return withRetries(() => getJson(path));
    }
expected: []
