// The two photo slots. Pitch and strokes are stored with the photo, so they move with it in a swap.
export const ROLES = ["front", "side"];
export const photos = { front: null, side: null }; // {file, url, pitch, facing, strokes}

const getPhotoSlot = (role) => document.getElementById(`${role}-slot`);

// `facing` is the guide's mode, if the guide took the photo.
export function setPhoto(role, file, pitch, facing) {
  if (photos[role]) URL.revokeObjectURL(photos[role].url);
  photos[role] = file && { file, pitch, facing, url: URL.createObjectURL(file), strokes: [] };
  renderThumbnail(role);
  getPhotoSlot(role).dispatchEvent(new Event("input", { bubbles: true }));
}

export function swapPhotos() {
  [photos.front, photos.side] = [photos.side, photos.front];
  ROLES.forEach(renderThumbnail);
}

export function getPhotoFields() {
  const fields = {};
  for (const role of ROLES.filter((name) => photos[name])) {
    fields[role] = photos[role].file;
    fields[`${role}_pitch`] = photos[role].pitch;
    fields[`${role}_strokes`] = JSON.stringify(photos[role].strokes);
  }
  return fields;
}

function renderThumbnail(role) {
  const [slot, photo] = [getPhotoSlot(role), photos[role]];
  const thumbnail = slot.querySelector(".thumbnail");
  slot.classList.toggle("filled", Boolean(photo));
  thumbnail.alt = photo?.file.name ?? ""; // most browsers cannot render HEIC, and show this instead
  if (photo) thumbnail.src = photo.url;
  else thumbnail.removeAttribute("src");
}

for (const role of ROLES) {
  for (const input of getPhotoSlot(role).querySelectorAll("input")) {
    input.addEventListener("change", () => {
      if (input.files[0]) setPhoto(role, input.files[0]);
      input.value = ""; // so that the same file can be chosen again
    });
  }
  getPhotoSlot(role).querySelector(".remove").addEventListener("click", () => {
    setPhoto(role, null);
    document.getElementById(role).focus();
  });
}
