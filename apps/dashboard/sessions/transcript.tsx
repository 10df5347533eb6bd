import './transcript.css';
import { useVirtualizer } from '@tanstack/react-virtual';
import { memo, type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { formatCount } from '#core/format';
import { api } from '../data/api.js';
import { useIsOperator } from '../data/project.js';
import { useGrowingList, useRead } from '../data/read.js';
import { useUrlParam } from '../data/url.js';
import { Badge } from '../ui/badge.js';
import { Search } from '../ui/filters.js';
import { Empty, Loaded } from '../ui/states.js';
import { number } from '../ui/text.js';
import { FlagDialog } from './flag.js';
import { frictionByEvent, type Mark } from './friction.js';
import { type Entry, entryOf } from './trace-entry.js';

const ROW_HEIGHT = 64;
const CLIP = { lines: 6, characters: 700 };
/** How near its end a reader must be for the transcript to follow new events. */
const FOLLOW_PX = 40;

interface TranscriptProps {
  session: Schemas['Session'];
  /** Tells two transcripts on one screen apart, for a screen reader and in the URL. */
  name: string;
}

export function Transcript({ session, name }: TranscriptProps): ReactNode {
  const { id, kind, status, friction } = session;
  const events = useGrowingList<Schemas['TimedEvent']>(
    { key: ['trace', id], watch: [`session:${id}`] },
    () => true,
    (path, query) =>
      ok(api.GET('/projects/{name}/sessions/{id}/events', { params: { path: { ...path, id }, query } })),
  );
  const [find, setFind] = useUrlParam(`find-${name}`);
  const entries = useMemo(() => events.data?.flatMap(entryOf) ?? [], [events.data]);
  const matches = useMemo(() => {
    const sought = find?.toLowerCase();
    return sought
      ? entries.filter(({ label, text }) => `${label} ${text}`.toLowerCase().includes(sought))
      : entries;
  }, [entries, find]);
  const incidents = useRead({ key: ['incidents', id], watch: [`session:${id}`] }, (path) =>
    ok(api.GET('/projects/{name}/sessions/{id}/incidents', { params: { path: { ...path, id } } })),
  ).data?.items;
  const marks = useMemo(() => frictionByEvent(friction, incidents), [friction, incidents]);
  const [flagging, setFlagging] = useState<number>();
  const canFlag = useIsOperator() && (kind === 'work' || kind === 'imported');
  const isLive = status === 'running' || status === 'queued';
  return (
    <Loaded from={events}>
      {() =>
        entries.length === 0 ? (
          <Empty title="No events">
            {isLive ? 'They appear here as the agent works.' : 'This session left no trace.'}
          </Empty>
        ) : (
          <Entries
            entries={matches}
            marks={marks}
            isLive={isLive}
            name={name}
            onFlag={canFlag ? setFlagging : undefined}
          >
            {flagging !== undefined && (
              <FlagDialog id={id} event={flagging} onClose={() => setFlagging(undefined)} />
            )}
            <Search label="Find in the transcript" value={find} onChange={setFind} />
            <small className="grow">
              {find && `${number(matches.length)} of `}
              {formatCount(entries.length, 'event')}
            </small>
          </Entries>
        )
      }
    </Loaded>
  );
}

interface EntriesProps {
  entries: Entry[];
  marks: Map<number, Mark[]>;
  onFlag?: (index: number) => void;
  isLive: boolean;
  name: string;
  /** The toolbar. */
  children: ReactNode;
}

/** A virtual list: only the entries in view are rendered. */
function Entries({ entries, marks, isLive, name, onFlag, children }: EntriesProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  // A session's last events may arrive after the news that it has ended.
  const [wasLive] = useState(isLive);
  const follows = useRef(isLive);
  const [opened, setOpened] = useState<ReadonlySet<number>>(new Set());
  const open = useCallback((index: number) => setOpened((before) => new Set(before).add(index)), []);
  const [current, setCurrent] = useState(-1);
  const rows = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    getItemKey: useMemo(() => (at: number) => entries[at]?.index ?? at, [entries]),
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
    useFlushSync: false,
  });
  useEffect(() => {
    if (follows.current) rows.scrollToIndex(entries.length - 1, { align: 'end' });
  }, [rows, entries.length]);

  // A check's result links to the event behind it.
  const [linked] = useUrlParam(`event-${name}`);
  const linkedAt = linked === undefined ? -1 : entries.findIndex(({ index }) => index === Number(linked));
  useEffect(() => {
    if (linkedAt < 0) return;
    scroller.current?.scrollIntoView({ block: 'nearest' });
    rows.scrollToIndex(linkedAt, { align: 'center' });
  }, [rows, linkedAt]);

  const marked = useMemo(() => entries.filter(({ index }) => marks.has(index)), [entries, marks]);
  const toNextFriction = (): void => {
    const next = marked.find(({ index }) => index > current) ?? marked[0];
    if (!next) return;
    setCurrent(next.index);
    rows.scrollToIndex(entries.indexOf(next), { align: 'center' });
  };
  return (
    <>
      <div className="transcript-bar cluster">
        {children}
        {marked.length > 0 && (
          <button className="button" onClick={toNextFriction}>
            Next friction ({number(marked.length)})
          </button>
        )}
      </div>
      <div
        ref={scroller}
        className="transcript"
        role="region"
        aria-label={`Events of the ${name}`}
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          follows.current = wasLive && scrollHeight - scrollTop - clientHeight < FOLLOW_PX;
        }}
      >
        <ol style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ index: at, key, start }) => {
            const entry = entries[at] as Entry;
            const { index, look, isNested } = entry;
            return (
              <li
                key={key}
                ref={rows.measureElement}
                data-index={at}
                aria-current={index === current || at === linkedAt || undefined}
                className={`event ${look} ${isNested ? 'nested' : ''} ${marks.has(index) ? 'friction' : ''}`}
                style={{ transform: `translateY(${start}px)` }}
              >
                <EntryBody
                  entry={entry}
                  marks={marks.get(index)}
                  isOpen={opened.has(index)}
                  onOpen={open}
                  onFlag={onFlag}
                />
              </li>
            );
          })}
        </ol>
      </div>
    </>
  );
}

interface BodyProps {
  entry: Entry;
  marks?: Mark[];
  onFlag?: (index: number) => void;
  isOpen: boolean;
  onOpen: (index: number) => void;
}

const EntryBody = memo(({ entry: { index, label, text }, marks, isOpen, onOpen, onFlag }: BodyProps) => {
  const clipped = isOpen ? text : text.slice(0, CLIP.characters).split('\n', CLIP.lines).join('\n');
  return (
    <>
      <span className="event-index">{index}</span>
      <span className="event-label">{label}</span>
      <div className="event-body">
        {onFlag && (
          <button
            className="text-button event-flag"
            aria-label={`Flag event ${index}`}
            onClick={() => onFlag(index)}
          >
            Flag
          </button>
        )}
        {marks?.map((mark, at) => (
          <span key={at} className="event-mark">
            <Badge tone="warn">{mark.label}</Badge>
            {mark.detail}
          </span>
        ))}
        <pre>{clipped}</pre>
        {clipped.length < text.length && (
          <button className="text-button" onClick={() => onOpen(index)}>
            Show all {formatCount(text.length, 'character')}
          </button>
        )}
      </div>
    </>
  );
});
