import { type ReactNode, useState } from 'react';
import { Select } from '../ui/filters.js';

const THEME_KEY = 'pawl.theme';
const THEMES = { system: 'As the system', light: 'Light', dark: 'Dark' };

const storedTheme = (): string => localStorage.getItem(THEME_KEY) ?? 'system';

export function applyTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

export function ThemeChoice(): ReactNode {
  const [theme, setTheme] = useState(storedTheme);
  const choose = (next = 'system'): void => {
    localStorage.setItem(THEME_KEY, next);
    applyTheme();
    setTheme(next);
  };
  return <Select<string> label="Theme" options={THEMES} value={theme} onChange={choose} />;
}
