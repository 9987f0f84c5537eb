import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { InstrumentDescriptor } from '#contracts/instruments';
import type { Device } from '../api/types';
import { Facts } from '../parts/text';

export function Nameplate({
  device,
  instrument,
}: {
  device: Device;
  instrument: InstrumentDescriptor;
}): ReactNode {
  const { manufacturer, model, address, profile, limits } = instrument;
  const tested = profile?.testedAgainst ? `tested against ${profile.testedAgainst}` : 'no testing stated';
  return (
    <div className="nameplate">
      <div className="wrap">
        <Text fw={600}>{`${manufacturer} ${model}`.trim() || 'Not identified'}</Text>
        <span className="dimmed">
          Serial {device.serial || 'unknown'} · {address}
        </span>
      </div>
      <Facts
        facts={{
          Profile: profile ? `${device.kind} (${profile.origin}), ${tested}` : 'none',
          Limits: limits.join('; ') || 'none set by the bench',
        }}
      />
    </div>
  );
}
