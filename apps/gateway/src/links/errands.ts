import { Injectable } from '@nestjs/common';
import type { LinkResponse } from '#contracts/link';
import type { Link } from './link.js';
import { Links } from './links.js';
import { Whereabouts, type AtLink } from './whereabouts.js';

const PAGE_WITHIN_MS = 10_000;

/** Small things that are done on a bench's link, whichever replica has it. Without a link, they give nothing. */
@Injectable()
export class Errands {
  readonly fetchPage: AtLink<string, string | undefined>;
  readonly offersArtifact: AtLink<string, boolean | undefined>;
  readonly interruptCall: AtLink<string>;
  readonly answerPrompt: AtLink<LinkResponse['answers'][number]>;

  constructor(links: Links, whereabouts: Whereabouts) {
    const errand = <Body, Answer>(
      name: string,
      act: (link: Link, body: Body) => Answer | Promise<Answer>,
    ): AtLink<Body, Answer | undefined> =>
      whereabouts.atLink(name, (benchId, body: Body) => {
        const link = links.anyPresence(benchId)?.link;
        return link && act(link, body);
      });
    this.fetchPage = errand('page', (link, sha256) => link.page(sha256, PAGE_WITHIN_MS));
    this.offersArtifact = errand('offers', (link, sha256) => link.offers(sha256));
    this.interruptCall = errand('interrupt', (link, id) => void link.nextFrame().interrupts.push(id));
    this.answerPrompt = errand('answer', (link, answer) => void link.nextFrame().answers.push(answer));
  }
}
