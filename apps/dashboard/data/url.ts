import { useNavigate, useParams, useSearch } from '@tanstack/react-router';

/** The id in the path of an item's screen. */
export function useItemId(): string {
  return useParams({ strict: false, select: ({ id }) => id ?? '' });
}

/** A filter or a choice, kept in the URL so that a link shows the same view. */
export function useUrlParam(key: string): [string | undefined, (value: string | undefined) => void] {
  const value = useSearch({ strict: false, select: (search) => search[key] });
  const navigate = useNavigate();
  const set = (next: string | undefined): void =>
    void navigate({
      to: '.',
      search: (search: object) => ({ ...search, [key]: next || undefined }),
      replace: true,
      resetScroll: false,
    });
  return [value, set];
}

/** As `useUrlParam`, for one of the keys of `options`. Anything else in the URL counts as no choice. */
export function useUrlChoice<Key extends string>(
  key: string,
  options: Record<Key, unknown>,
): [Key | undefined, (value: Key | undefined) => void] {
  const [value, set] = useUrlParam(key);
  return [value !== undefined && Object.hasOwn(options, value) ? (value as Key) : undefined, set];
}
