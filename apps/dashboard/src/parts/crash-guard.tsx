import { Component, type ReactNode } from 'react';
import { messageOf } from '#contracts/errors';
import { Notice } from './status';

/** A part that cannot be drawn, as with a device's odd schema, must not take Stop down with it. */
export class CrashGuard extends Component<{ children: ReactNode }, { problem?: string }> {
  override state: { problem?: string } = {};

  static getDerivedStateFromError(error: unknown): object {
    return { problem: messageOf(error) };
  }

  override render(): ReactNode {
    const { problem } = this.state;
    return problem === undefined ? (
      this.props.children
    ) : (
      <Notice tone="bad">This cannot be shown: {problem}</Notice>
    );
  }
}
