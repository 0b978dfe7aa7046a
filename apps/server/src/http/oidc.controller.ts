import { Controller, Get, Inject, Query, Res } from '@nestjs/common';
import { loginQuery, type SignInError } from '@pragent/api';
import { groupsIn, personCaller } from '@pragent/application';
import { messageOf } from '@pragent/domain';
import type { Response } from 'express';
import * as z from 'zod';
import { Operation } from './openapi';
import { SERVICES, type Services } from '../services/services';
import { callbackOriginOf, cookieOf, cookieOptions, setSessionCookie } from '../access/cookies';
import { IdentityProvider, isDenial, newChallenge } from '../access/identity-provider';
import { pathOfThisSite } from '../access/next-path';
import { Sessions } from '../access/sessions';

const CALLBACK = '/auth/callback';

/** A sign-in that has begun is kept by its browser, so that nobody without a role can make Redis hold anything. */
const BEGUN_COOKIE = 'pragent_sign_in';
const BEGUN_MS = 15 * 60 * 1000;
const BEGUN_FORM = /^([\w-]+)\.([\w-]+)\.([\w-]+)\.(.*)$/;
const begunOptions = (origin: string) => ({ ...cookieOptions(origin), path: CALLBACK });

/** The next try leads to the same page. */
const refusal = (error: SignInError, next: string) =>
  `/sign-in?${new URLSearchParams(next === '/' ? { error } : { error, next }).toString()}`;

/** What the provider said, or why it could not be reached. */
const faultOf = z.object({
  error: z.string().optional(),
  error_description: z.string().optional(),
  status: z.int().optional(),
  cause: z.instanceof(Error).transform(messageOf).optional().catch(undefined),
});

@Controller('auth')
export class OidcController {
  private readonly sessions: Sessions;
  private readonly provider?: IdentityProvider;

  constructor(@Inject(SERVICES) private readonly services: Services) {
    const { access } = services.config;
    this.sessions = new Sessions(services.redis, access);
    this.provider = access.oidc && new IdentityProvider(access.oidc);
  }

  @Get('login')
  @Operation('Begins a sign-in with OpenID Connect', { 302: ['To the provider, or to /sign-in?error=provider'] })
  async beginSignIn(@Query({ schema: loginQuery }) query: z.output<typeof loginQuery>, @Res() response: Response) {
    const next = pathOfThisSite(query.next);
    await this.redirect(response, next, async (provider, origin) => {
      const challenge = newChallenge();
      const url = await provider.loginUrl(origin + CALLBACK, challenge);
      const begun = [challenge.state, challenge.nonce, challenge.verifier, next].join('.');
      response.cookie(BEGUN_COOKIE, begun, { ...begunOptions(origin), maxAge: BEGUN_MS });
      return url.href;
    });
  }

  @Get('callback')
  @Operation("Takes the provider's answer, and sets the session's cookie", {
    302: ['To the page that was asked for, or to /sign-in?error=CODE'],
  })
  async finishSignIn(@Res() response: Response) {
    const [, state, nonce, verifier, asked] = BEGUN_FORM.exec(cookieOf(response.req, BEGUN_COOKIE) ?? '') ?? [];
    const next = pathOfThisSite(asked);
    await this.redirect(response, next, async (provider, origin) => {
      const { log } = this.services;
      const answer = new URL(origin + CALLBACK + new URL(response.req.originalUrl, origin).search);
      if (!nonce || !verifier || state !== answer.searchParams.get('state')) return refusal('expired', next);
      response.clearCookie(BEGUN_COOKIE, begunOptions(origin));

      const claims = await provider.claimsFrom(answer, { state, nonce, verifier });
      const caller = personCaller(claims, provider.config.groups);
      if (!caller) {
        const groups = groupsIn(claims, provider.config.groups.claim);
        log.warn({ subject: claims.sub, groups, claims: Object.keys(claims) }, 'A person has no role');
        return refusal('no_role', next);
      }
      setSessionCookie(response, await this.sessions.start(caller, provider.config), origin);
      log.info({ caller, subject: claims.sub }, 'Signed in');
      return next;
    });
  }

  /** A person sees these routes, so a failure leads to a page. Its cause is for the log. */
  private async redirect(
    response: Response,
    next: string,
    step: (provider: IdentityProvider, origin: string) => Promise<string>,
  ) {
    const { config, log } = this.services;
    try {
      if (!this.provider) throw new Error('the config has no oidc');
      response.redirect(await step(this.provider, callbackOriginOf(response.req, config.access.origin)));
    } catch (error) {
      log.warn({ error: messageOf(error), details: faultOf.safeParse(error).data }, 'A sign-in failed');
      response.redirect(refusal(isDenial(error) ? 'denied' : 'provider', next));
    }
  }
}
