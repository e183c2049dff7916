import { useMemo } from 'preact/hooks';
import type { FileEntry } from '../../inspector/protocol.js';
import type { Comment } from '../decide/comments.js';
import { counted } from '../format.js';
import { Virtual } from '../parts/virtual.js';
import { Counts } from './file.js';

interface Props {
  files: FileEntry[];
  comments: Comment[];
  chosen: FileEntry | undefined;
  onChoose(file: FileEntry): void;
}

export function FileList({ files, comments, chosen, onChoose }: Props) {
  const reveal = useMemo(() => ({ key: String(chosen?.index), align: 'auto' as const }), [chosen]);
  return (
    <Virtual
      label="The changed files"
      class="file-list"
      items={files}
      keyOf={({ index }) => String(index)}
      heightOf={() => 42}
      reveal={reveal}
    >
      {(file) => {
        const folder = file.path.slice(0, file.path.lastIndexOf('/') + 1);
        const own = comments.filter((comment) => comment.file === file.path).length;
        const notes = [file.isCheck && 'edits the checks', own > 0 && counted(own, 'comment'), folder];
        return (
          <button
            type="button"
            title={file.path}
            aria-current={file === chosen ? 'true' : undefined}
            onClick={() => onChoose(file)}
          >
            <b>{file.path.slice(folder.length)}</b>
            <Counts {...file} />
            <small class={`clipped${file.isCheck ? ' waiting' : ''}`}>
              {notes.filter(Boolean).join(' · ') || file.status}
            </small>
          </button>
        );
      }}
    </Virtual>
  );
}
