import './instruments.css';
import { Checkbox, Group } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { SEND_SCPI, type InstrumentDescriptor } from '#contracts/instruments';
import type { Device, Tool } from '../api/types';
import { ActionButton } from '../parts/action-button';
import { CrashGuard } from '../parts/crash-guard';
import { usePages } from '../parts/data-table';
import { Empty } from '../parts/page';
import { resultOfCall } from '../tools/call-tool';
import { fieldsOf } from '../tools/fields';
import { ToolControl } from '../tools/tool-control';
import { fitsSearch, ToolSearch } from '../tools/tool-search';
import { senderOf, type Send } from '../tools/use-tool-form';
import { layoutOf } from './layout';
import { Nameplate } from './nameplate';
import { OutputsBar } from './outputs-bar';
import { Readout } from './readout';
import { SettingRow } from './setting-row';
import { StreamCard } from './stream-card';
import { SweepCard } from './sweep-card';
import { useInstrumentJobs } from './use-instrument-jobs';

interface Props {
  bench: string;
  device: Device;
  instrument: InstrumentDescriptor;
}

/** It calls nothing by itself: even a query locks the instrument's own front panel. */
export function InstrumentPanel({ bench, device, instrument }: Props): ReactNode {
  const place = `${bench}/${device.name}`;
  const [search, setSearch] = useState('');
  const [wantsAll, setWantsAll] = useState(false);
  const jobs = useInstrumentJobs(bench, place, device.tools);
  const { outputs, controls } = layoutOf(device.tools);
  const unlisted = controls.filter(({ isTucked }) => isTucked).length;
  const showsAll = wantsAll || search !== '' || unlisted === controls.length;
  const [shown, pager] = usePages(
    controls.filter(
      ({ tool, getter, isTucked }) =>
        (showsAll || !isTucked) && [tool, getter].some((each) => each && fitsSearch(each, search)),
    ),
  );
  const readouts = shown.filter(({ sort }) => sort === 'readout');
  // Measurements are left out, since taking one may change what a meter is set to.
  const getters = [...outputs.states, ...shown.flatMap(({ getter }) => getter ?? [])].filter(isPlainQuery);
  const readSettings = async (): Promise<void> => {
    for (const getter of getters) await senderOf(place, getter)({});
  };
  const sendRaw: Send = (args) => resultOfCall(SEND_SCPI, { ...args, instrument_id: place });
  return (
    <>
      <Nameplate device={device} instrument={instrument} />
      {outputs.switches.length > 0 && <OutputsBar place={place} outputs={outputs} controls={controls} />}
      <Group gap="6px 14px" px="sm" py="xs">
        <ToolSearch value={search} onChange={setSearch} />
        {unlisted > 0 && (
          <Checkbox
            label={`${unlisted} unlisted`}
            checked={showsAll}
            onChange={({ target }) => setWantsAll(target.checked)}
          />
        )}
        {getters.length > 0 && (
          <ActionButton ml="auto" act={readSettings}>
            Read settings
          </ActionButton>
        )}
      </Group>
      {readouts.length > 0 && (
        <div className="readouts">
          {readouts.map(({ tool }) => (
            <CrashGuard key={tool.name}>
              <Readout place={place} tool={tool} jobs={jobs} />
            </CrashGuard>
          ))}
        </div>
      )}
      {shown.map(({ sort, tool, getter }) => (
        <CrashGuard key={tool.name}>
          {sort === 'setting' && <SettingRow place={place} tool={tool} getter={getter} jobs={jobs} />}
          {sort === 'other' && (
            <ToolControl place={place} tool={tool} send={tool.bareName === SEND_SCPI ? sendRaw : undefined} />
          )}
        </CrashGuard>
      ))}
      {shown.length === 0 && <Empty title="No such tool that you may call" />}
      {pager}
      {/* Last, so that one which an AI starts moves none of this instrument's buttons from under the pointer. */}
      {jobs.shown.map((job) => {
        const Card = job.sort === 'stream' ? StreamCard : SweepCard;
        return (
          <CrashGuard key={job.id}>
            <Card job={job} onClose={() => jobs.close(job.id)} />
          </CrashGuard>
        );
      })}
    </>
  );
}

function isPlainQuery({ risk, reading, inputSchema }: Tool): boolean {
  return (
    risk === 'read-only' && !reading?.waveform && !fieldsOf(inputSchema).some(({ isRequired }) => isRequired)
  );
}
