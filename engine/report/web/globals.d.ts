// The libraries, and the figures as picture.go writes them.

declare const Plot: typeof import("@observablehq/plot");
declare const d3: typeof import("d3");

type Mark = import("@observablehq/plot").Markish;
type Extent = [number, number];

interface Series {
  name: string;
  group: number;
  style: "line" | "faint" | "dots" | "linedots" | "band" | "bars" | "spans" | "marks";
  panel: number;
  x: number[];
  y: number[];
  ends?: number[];
  shares?: number[];
  labels: string[] | null;
  groups: number[] | null;
}

interface Backdrop { image: string; x: Extent; y: Extent }
interface Cell { row: number; column: number; value: number; text: string }
interface Grid { rows: string[]; columns: string[]; cells: Cell[] }
interface Diagram { names: string[]; cells: Cell[] }
interface Panel { y: string; rows: string[] | null; chances: boolean }
interface Track { name: string; x: number[]; series: Series[]; backdrop?: Backdrop }
interface Timeline { dates: boolean; panels: Panel[]; groups: string[] | null; tracks: Track[] }
interface Key { name: string; group: number; style: Series["style"] }

interface Figure {
  x: string;
  y: string;
  square: boolean;
  names: string[] | null;
  rows: string[] | null;
  series: Series[];
  backdrop?: Backdrop;
  grid?: Grid;
  diagram?: Diagram;
  timeline?: Timeline;
}
